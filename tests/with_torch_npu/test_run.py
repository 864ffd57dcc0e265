"""Starting the simulation, and whole processes under it."""

import json
import os
import re
from pathlib import Path

import pytest

RUN = ("-m", "ascendstep", "run")
SIMULATE = "import ascendstep.torch_npu; ascendstep.torch_npu.simulate()"


@pytest.mark.parametrize("program", [["echo.py"], ["-m", "echo"]])
def test_the_program_gets_its_arguments_and_gives_its_status(python, program):
    arguments = ["-m", "--placements", "two words", "--", "-h"]
    result = python(*RUN, *program, *arguments)
    assert (json.loads(result.stdout), result.returncode) == (["__main__", *arguments], 7)


@pytest.mark.parametrize(("arguments", "message"), [([], "give a script"), (["missing.py"], "missing.py")])
def test_bad_usage_is_status_2(python, arguments, message):
    result = python(*RUN, *arguments)
    assert result.returncode == 2
    assert message in result.stderr


def after(program):
    """Arguments that run interleaved.py after a program of its own, since importing torch_npu takes seconds."""
    return ("-m", "in_turn", program, "interleaved.py")


def before_interleaving(result):
    """Checks that the calls stayed in order and that the exit was clean, and returns what was printed earlier."""
    lines = result.stdout.splitlines()
    assert (lines[-6:], result.returncode) == (["refused", "0"] * 3, 0), result.stderr
    assert not re.search("error|exception", result.stderr, re.IGNORECASE)
    return lines[:-6]


def test_routing_is_opt_in_and_changes_no_result(python):
    result = python(*RUN, *after("routed.py"), TASK_QUEUE_ENABLE="2")
    assert before_interleaving(result) == ["0 20", "20 40"]


def test_an_operator_project_runs_on_npu_tensors(python, tmp_path):
    project, cache = Path(__file__).parents[2] / "examples/scale_add", os.environ.get("ASCENDSTEP_CACHE", str(tmp_path))
    result = python(
        *RUN, "--project", project, *after("own_operator.py"), ASCENDSTEP_CACHE=cache, TASK_QUEUE_ENABLE="0"
    )
    (printed,) = before_interleaving(result)
    assert printed.startswith("[2.0, 10.0, 18.0, 26.0] ") and "ScaleAdd': 1" in printed


@pytest.fixture(scope="module")
def spawned(python):
    return python(*RUN, "--placements", "spawning.py", PYTORCH_NPU_ALLOC_CONF="expandable_segments:True")


def test_spawned_children_simulate_and_placements_are_printed(spawned):
    assert spawned.returncode == 0 and "2.0" in spawned.stdout.splitlines(), spawned.stderr
    assert re.search(r"^simulator +1 +aclnnDropoutDoMask$", spawned.stderr, re.MULTILINE)
    assert re.search(r"^cpu +1 +aten::max$", spawned.stderr, re.MULTILINE)


def test_an_operator_that_is_not_modelled_is_named(spawned):
    assert "the ascendstep simulator has no operator Identity" in spawned.stdout


def test_importing_torch_first_is_too_early(python):
    result = python("-c", f"import sys; sys.modules['torch'] = sys; {SIMULATE}")
    assert "torch was imported before simulate()" in result.stderr


def test_versions_must_match(python, tmp_path):
    (tmp_path / "torch-2.99.1.dist-info").mkdir()
    (tmp_path / "torch-2.99.1.dist-info/METADATA").write_text("Name: torch\nVersion: 2.99.1+cpu\n")
    result = python("-c", f"import sys; sys.path.insert(0, sys.argv[1]); {SIMULATE}", tmp_path)
    assert re.search(r"torch_npu \S+ needs torch [\d.]+, but torch 2.99.1\+cpu is installed", result.stderr)


@pytest.mark.parametrize(("library", "status"), [("Duplicated key '", 2), ("no allocator options", 7)])
def test_a_cuda_build_is_refused_only_if_torch_npu_would_abort(python, tmp_path, library, status):
    for package, file in {"torch": "libc10_cuda.so", "torch_npu": "libtorch_npu.so"}.items():
        (tmp_path / f"{package}-2.13.0.dist-info").mkdir()
        (tmp_path / f"{package}-2.13.0.dist-info/METADATA").write_text(f"Name: {package}\nVersion: 2.13.0\n")
        (tmp_path / package / "lib").mkdir(parents=True)
        (tmp_path / package / "lib" / file).write_text(library)
    code = "import sys; sys.path.insert(0, sys.argv.pop(1)); from ascendstep.cli import main; sys.exit(main())"
    result = python("-c", code, tmp_path, "run", "echo.py")
    assert (result.returncode, "pip install torch==2.13.0+cpu" in result.stderr) == (status, status == 2)


@pytest.mark.parametrize("call", ["simulate", "route_to_our_kernels"])
def test_an_old_release_is_refused_before_anything_changes(python, tmp_path, call):
    for package, version in {"torch": "2.6.0", "torch_npu": "2.6.0.post5"}.items():
        (tmp_path / f"{package}-{version}.dist-info").mkdir()
        (tmp_path / f"{package}-{version}.dist-info/METADATA").write_text(f"Name: {package}\nVersion: {version}\n")
    code = f"""if True:
        import os, sys, ascendstep.torch_npu
        sys.path.insert(0, sys.argv[1])
        before = dict(os.environ)
        try:
            ascendstep.torch_npu.{call}()
        finally:
            print(os.environ == before, "torch" in sys.modules)"""
    result = python("-c", code, tmp_path)
    assert result.stdout == "True False\n"
    assert "needs torch_npu 2.7.1 or newer, but 2.6.0.post5 is installed" in result.stderr


@pytest.mark.parametrize(
    ("variables", "count"),
    [
        ({"ASCEND_RT_VISIBLE_DEVICES": "1,3", "ASCENDSTEP_SIM_DEVICES": "4"}, 2),
        ({"ASCEND_RT_VISIBLE_DEVICES": "1,3", "ASCENDSTEP_SIM_DEVICES": "3"}, 1),
        ({"ASCEND_RT_VISIBLE_DEVICES": "4,5,6", "ASCENDSTEP_SIM_DEVICES": ""}, 3),
        ({"ASCEND_RT_VISIBLE_DEVICES": ""}, 0),
        ({"LOCAL_WORLD_SIZE": "4", "ASCENDSTEP_SIM_DEVICES": ""}, 4),
    ],
)
def test_the_number_of_cards(python, variables, count):
    code = """if True:
        import cffi
        from ascendstep import paths
        from ascendstep.torch_npu import _simulation
        _simulation.before_torch_npu()
        ffi = cffi.FFI()
        ffi.cdef("int aclrtGetDeviceCount(uint32_t*);")
        count = ffi.new("uint32_t*")
        ffi.dlopen(str(paths.TOOLKIT / "lib64/libascendcl.so")).aclrtGetDeviceCount(count)
        print(count[0])"""
    assert python("-c", code, **variables).stdout == f"{count}\n"


def test_a_real_cann_is_never_hidden(python, tmp_path):
    result = python(*RUN, "echo.py", ASCEND_HOME_PATH=str(tmp_path))
    assert (result.stdout, result.returncode) == ("", 2)
    assert f"the CANN in {tmp_path}" in result.stderr


def test_nothing_is_loaded_until_it_is_asked_for(python):
    code = """if True:
        import ascendstep.torch_npu
        assert ascendstep.torch_npu.placements() == {"simulator": {}, "cpu": {}, "definition": {}}
        ascendstep.get_device("sim")
        print(open("/proc/self/maps").read())"""
    libraries = {Path(line).name for line in python("-c", code).stdout.splitlines()}
    assert "libascendstep_sim.so" in libraries
    assert not libraries & {"libascendcl.so", "libascendstep_toolkit.so", "libtorch.so"}


@pytest.mark.parametrize(("name", "value"), [("ASCENDSTEP_SIM_SOC", "Ascend1"), ("ASCEND_RT_VISIBLE_DEVICES", "1,0")])
def test_a_bad_setting_is_named(python, name, value):
    result = python(*RUN, "echo.py", **{name: value})
    assert (result.stdout, result.returncode) == ("", 2)
    assert value in result.stderr
