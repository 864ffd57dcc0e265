# Sourced by the other scripts. Sets $root and $venv, and defines install_project.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

# Builds a wheel into build/dist and installs it in .venv with the given extras, unless that is already up to date.
install_project() {
    local extras=${1:-}
    local stamp=$venv/installed${extras:+-$extras}
    [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
    if [ -e "$stamp" ] && [ -z "$(sources_newer_than "$stamp")" ]; then
        return
    fi
    echo "Building ascendstep and installing it in $venv" >&2
    touch "$stamp.started"
    rm -rf "$root/build/dist"
    "$venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$root/build/dist" "$root" >&2
    local wheel=("$root"/build/dist/*.whl)
    "$venv/bin/pip" install --quiet --force-reinstall --no-deps "${wheel[0]}" >&2
    "$venv/bin/pip" install --quiet "${wheel[0]}${extras:+[$extras]}" >&2
    mv "$stamp.started" "$stamp"
}

sources_newer_than() {
    (cd "$root" && find CMakeLists.txt pyproject.toml cmake cpu op_* python sim specs \
        -name __pycache__ -prune -o -newer "$1" -print -quit)
}
