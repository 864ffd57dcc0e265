import json

import numpy as np
import pytest

from ascendstep import ops, paths
from ascendstep.cli import main
from ascendstep.diagnosis import doctor
from ascendstep.runtime.cann.package import chip_of
from atlas_machine import Machine


def findings(report):
    return [(item["topic"], item["status"], item["text"]) for item in json.loads(report.read_text())["findings"]]


def test_without_cann_each_missing_thing_has_a_next_step(tmp_path, monkeypatch, capsys):
    script = tmp_path / "Ascend/ascend-toolkit/set_env.sh"
    script.parent.mkdir(parents=True)
    script.touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MY_TOKEN", "a secret")
    assert main(["doctor", "--report", str(tmp_path / "report.json")]) == 0
    found = {topic: (status, text) for topic, status, text in findings(tmp_path / "report.json")}
    assert found["CANN"][0] == "missing" and f"source {script}" in found["CANN"][1]
    assert found["our package"] == ("missing", "once CANN is set up, run `ascendstep package`")
    assert found["default device"] == ("ok", "cpu")
    printed = capsys.readouterr().out
    assert all(text in printed for _, text in found.values())
    assert "a secret" not in (tmp_path / "report.json").read_text()


def test_a_fresh_machine(tmp_path):
    machine = Machine(tmp_path, version="8.2.RC1")
    (machine.libraries / "without_adam_w/libopapi.so").replace(machine.libraries / "libopapi.so")
    finished = machine.ascendstep("doctor --report r.json", ASCENDSTEP_SIM_DEVICES=2, ASCENDSTEP_SIM_SOC="Ascend910B4")
    assert finished.returncode == 0, finished.stderr
    found = {topic: (status, text) for topic, status, text in findings(tmp_path / "r.json")}
    assert found["CANN"] == ("ok", f"8.2.RC1 in {machine.home}")
    assert found["npu:0"] == found["npu:1"] == ("ok", "Ascend910B4")
    assert found["our package"][0] == "missing" and "Run `ascendstep package`" in found["our package"][1]
    assert "no aclnnApplyAdamW, aclnnDropoutDoMask" in found["CANN's operators"][1]
    assert found["probes"][0] == "missing"


def test_the_simulator_is_not_taken_for_hardware(tmp_path):
    simulated = {"ASCEND_HOME_PATH": paths.TOOLKIT, "ASCENDSTEP_PACKAGE": paths.SIMULATED_PACKAGE}
    printed = Machine(tmp_path).ascendstep("doctor", **simulated, LD_LIBRARY_PATH=None).stdout
    assert "not hardware" in printed and printed.count("ok       probe on npu:0") == 4


def test_the_four_assumptions_hold(device, capsys):
    assert main(["doctor", "--device", device]) == 0
    assert capsys.readouterr().out.count("ok       probe on") == 4


def test_a_chip_that_saturates_fails_its_probe(monkeypatch, capsys):
    real = ops.dropout_do_mask
    monkeypatch.setattr(ops, "dropout_do_mask", lambda *args, **kwargs: np.clip(real(*args, **kwargs), -65504, 65504))
    assert main(["doctor", "--device", "sim"]) == 1
    (failed,) = [line for line in capsys.readouterr().out.splitlines() if line.startswith("failed")]
    assert "overflows to infinity: dropout_do_mask gave [65504.0, -65504.0], not [inf, -inf]" in failed


@pytest.mark.parametrize(("torch", "status"), [("2.6.0+cpu", "ok"), ("2.7.1", "missing"), (None, "missing")])
def test_torch_npu_must_match_torch(monkeypatch, torch, status):
    monkeypatch.setattr(doctor, "_installed", {"torch_npu": "2.6.0.post1", "torch": torch}.get)
    assert next(finding.status for finding in doctor.examine() if finding.topic == "torch_npu") == status


def test_without_cann_torch_npu_is_advised_only_for_an_environment_of_its_own(monkeypatch):
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)
    monkeypatch.setattr(doctor, "_installed", {}.get)
    advice = next(finding.text for finding in doctor.examine() if finding.topic == "torch_npu")
    assert advice.endswith("in an environment kept for `ascendstep run`")


def test_which_chips_are_ours():
    socs = ["Ascend910B1", "Ascend910B2C", "Ascend910B4-1", "Ascend910_9391", "Ascend910B", "Ascend310P3"]
    assert list(map(chip_of, socs)) == ["ascend910b"] * 3 + ["ascend910_93", None, None]
