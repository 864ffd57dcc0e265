# Sourced by the other scripts. Sets $root, $venv and $npu_venv, and defines how to fill them.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
npu_venv=$root/.venv-npu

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

# Adds torch_npu in .venv-npu, because it breaks `import torch` wherever there is neither CANN nor the simulator.
install_torch_npu() {
    install_beside "$npu_venv" torch-npu
}

# Installs the project with an extra in another environment, which borrows torch and the test tools from .venv.
# `install_project test` comes first.
install_beside() {
    local other=$1 extra=$2
    local site_packages='import sysconfig; print(sysconfig.get_path("purelib"))'
    local wheel=("$root"/build/dist/*.whl)
    [ -x "$other/bin/pip" ] || "$venv/bin/python" -m venv "$other"
    "$venv/bin/python" -c "$site_packages" >"$("$other/bin/python" -c "$site_packages")/borrowed.pth"
    "$other/bin/pip" install --quiet --ignore-installed --no-deps "${wheel[0]}" >&2
    "$other/bin/pip" install --quiet "${wheel[0]}[$extra]" >&2
}

sources_newer_than() {
    (cd "$root" && find CMakeLists.txt pyproject.toml ascendc cmake cpu host op_* python sim specs \
        -name __pycache__ -prune -o -newer "$1" -print -quit)
}
