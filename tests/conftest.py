import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        action="append",
        help="run the operator tests on this device, such as npu, in place of sim and cpu; may be repeated",
    )


def pytest_generate_tests(metafunc):
    """A test that takes `device` runs on each device, by name."""
    chosen = any("device" in mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "device" in metafunc.fixturenames and not chosen:
        metafunc.parametrize("device", metafunc.config.getoption("--device") or ["sim", "cpu"])


@pytest.fixture(autouse=True)
def no_default_device(monkeypatch):
    monkeypatch.delenv("ASCENDSTEP_DEVICE", raising=False)
