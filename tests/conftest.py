import functools
import os
import shlex
import subprocess
import sys

import pytest
from hypothesis import settings

import ascendstep

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        action="append",
        help="run only the operator tests, on this device (such as npu) in place of sim and cpu; may be repeated",
    )


def pytest_configure(config):
    if not config.getoption("--device"):
        # The other tests expect a machine without CANN.
        os.environ.pop("ASCEND_HOME_PATH", None)
    for name in config.getoption("--device") or ():
        try:
            ascendstep.get_device(name)
        except ascendstep.Error as error:
            raise pytest.UsageError(str(error)) from error


def device_names(config):
    return config.getoption("--device") or ["sim", "cpu"]


def takes_any_device(test, fixtures):
    if "devices" in fixtures:
        return True
    return "device" in fixtures and not any("device" in mark.args[0] for mark in test.iter_markers("parametrize"))


def pytest_collection_modifyitems(config, items):
    if config.getoption("--device"):
        items[:] = [item for item in items if takes_any_device(item, getattr(item, "fixturenames", ()))]


def pytest_generate_tests(metafunc):
    """A test that takes `device` runs on each device, by name."""
    if "device" in metafunc.fixturenames and takes_any_device(metafunc.definition, metafunc.fixturenames):
        metafunc.parametrize("device", device_names(metafunc.config))


@pytest.fixture
def devices(pytestconfig):
    """All the devices at once, for a test that shares its work among them."""
    return device_names(pytestconfig)


@pytest.fixture(autouse=True)
def no_default_device(monkeypatch):
    monkeypatch.delenv("ASCENDSTEP_DEVICE", raising=False)


@pytest.fixture(scope="session")
def compile_with():
    """Runs the compiler with the flags of `ascendstep config`."""
    run = functools.partial(subprocess.run, capture_output=True, text=True, timeout=120)
    flags = shlex.split(run([sys.executable, "-m", "ascendstep", "config", "--cflags", "--libs"], check=True).stdout)
    return lambda *arguments, **options: run(["c++", "-std=c++17", "-Wall", "-Wextra", *arguments, *flags], **options)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Projects are built apart from the user's cache, in one folder for all of a run's workers."""
    folder = tmp_path_factory.getbasetemp()
    os.environ.setdefault("ASCENDSTEP_CACHE", str((folder.parent if "popen-" in folder.name else folder) / "cache"))
