"""`ascendstep package`, with stand-ins for CANN's tools. Our wrappers are really compiled, linked and run."""

import json
import os
import shlex
import shutil
import sys
import tempfile

import numpy as np
import pytest

from ascendstep import ArgumentError, get_device, golden, ops
from ascendstep.cli import main
from ascendstep.runtime.cann import sources
from ascendstep.spec import specs
from atlas_machine import TESTS, Machine


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.install_build_tools()
    return machine


def installed(machine):
    return json.loads((machine.prefix / "manifest.json").read_text())["operators"]


def use_the_package():
    card = get_device("npu")
    for spec in specs().values():
        library = card.operator_library(spec)
        assert hasattr(library, spec.aclnn) and hasattr(library, f"{spec.aclnn}GetWorkspaceSize")
    mask = ops.dropout_gen_mask_v2(1000, 0.25, 1, 2)
    assert mask.tolist() == golden.dropout_gen_mask_v2([1000], 0.25, 1, 2).tolist()
    with pytest.raises(ArgumentError, match=r"prob is 2.*status 161002"):
        ops.dropout_do_mask(np.ones(1000, np.float32), mask, 2)
    folders = os.environ["ASCEND_CUSTOM_OPP_PATH"].split(":")
    assert folders[-1] == "/someone/else" and len(folders) == len(specs()) + 1
    assert all(map(os.path.isdir, folders[:-1]))


def test_a_failed_operator_blocks_no_other_and_can_be_added_later(machine):
    finished = machine.ascendstep("package --jobs 2", STANDIN_FAILS="apply_adam_w:ascend910_93")
    assert finished.returncode == 2
    assert "apply_adam_w: CANN's build made no kernels for ascend910_93" in finished.stderr
    assert "error: the kernel does not compile" in finished.stderr
    both = ["ascend910b", "ascend910_93"]
    assert installed(machine) == {name: both for name in specs() if name != "apply_adam_w"}, finished.stderr
    assert "Run `ascendstep package apply_adam_w`" in machine.ascendstep("doctor").stdout
    kept_for_reading = set(machine.folder.glob("ascendstep-*"))
    assert len(kept_for_reading) == 1

    finished = machine.ascendstep("package apply_adam_w --chip a2")
    assert finished.returncode == 0, finished.stderr
    assert installed(machine) == dict.fromkeys(specs(), both) | {"apply_adam_w": ["ascend910b"]}
    assert set(machine.folder.glob("ascendstep-*")) == kept_for_reading
    machine.call(use_the_package, ASCEND_CUSTOM_OPP_PATH="/someone/else")

    next_step = finished.stdout.split("Next: ")[1].replace(
        "ascendstep doctor", f"{sys.executable} -m ascendstep doctor"
    )
    report = machine.run("bash", "-c", next_step, ASCENDSTEP_PACKAGE=None).stdout
    assert report.count("ok       probe on npu:0") == 4 and "source" not in report, report
    on_a3 = machine.ascendstep("doctor", ASCENDSTEP_SIM_SOC="Ascend910_9391").stdout
    assert "no apply_adam_w for ascend910_93" in on_a3

    before = sorted(machine.prefix.rglob("*"))
    assert machine.ascendstep("package apply_adam_w", STANDIN_FAILS="apply_adam_w:ascend910b").returncode == 2
    assert sorted(machine.prefix.rglob("*")) == before

    next(machine.home.glob("*-linux/*.info")).write_text("version=9.0.0\n")
    assert "built with CANN 8.1.RC1, and this is CANN 9.0.0" in machine.ascendstep("doctor").stdout


@pytest.mark.parametrize("name", specs())
def test_each_operator_has_its_own_sources(name):
    spec = specs()[name]
    assert [file.stem for file in sources.units("op_kernel", spec)] == [spec.kernel]
    assert {file.stem for file in sources.units("op_host", spec)} >= {name, f"{name}_def"}
    assert name in [file.stem for file in sources.units("op_api", spec)]


@pytest.mark.parametrize(
    ("words", "variables", "message"),
    [
        ("", {"ASCEND_HOME_PATH": ""}, "ASCEND_HOME_PATH is not set"),
        ("", {"ASCEND_HOME_PATH": "."}, "is no CANN toolkit"),
        ("", {"PATH": ""}, "msopgen is not on PATH"),
        ("", {"CXX": "no-such-c++"}, "needs no-such-c++ on PATH"),
        ("adam", {}, "there is no operator adam; choose from apply_adam_w"),
        ("--jobs 0", {}, "--jobs is 0"),
        ("--build-dir 'a b'", {}, "CANN cannot build in"),
        ("--prefix new --build-dir new/build", {}, "is inside the prefix"),
        ("--prefix a:b", {}, "has a colon"),
        ("--prefix toolkit", {}, "no part of our package"),
        ("--prefix broken", {}, "not a manifest that this ascendstep can read"),
    ],
)
def test_what_is_missing_is_said_before_anything_is_made(machine, monkeypatch, capsys, words, variables, message):
    (machine.folder / "broken").mkdir()
    (machine.folder / "broken/manifest.json").write_text("[]")
    monkeypatch.chdir(machine.folder)
    monkeypatch.setattr(tempfile, "tempdir", str(machine.folder))
    for name, value in (machine.environment | variables).items():
        monkeypatch.setenv(name, value)
    before = sorted(machine.folder.iterdir())
    assert main(["package", *shlex.split(words)]) == 2
    assert message in capsys.readouterr().err
    assert sorted(machine.folder.iterdir()) == before


def test_from_a_checkout_through_cmake(machine):
    """The kernel fails, which spares the test a second link."""
    cmake = shutil.which("cmake", path=machine.environment["PATH"])
    options = [f"-DPython_EXECUTABLE={sys.executable}", "-DASCENDSTEP_PACKAGE_ARGUMENTS=dropout_do_mask --chip a3"]
    configured = machine.run(cmake, "-S", TESTS.parent, "-B", "build", *options)
    assert configured.returncode == 0, configured.stderr
    built = machine.run(
        cmake, "--build", "build", "--target", "cann_package", STANDIN_FAILS="dropout_do_mask:ascend910_93"
    )
    assert "Building for ascend910_93 with CANN 8.1.RC1" in built.stdout
    assert built.returncode != 0 and "ascendstep_dropout_do_mask.cpp:1:1: error" in built.stderr
