"""An Atlas machine to test on: the simulator's libraries laid out as CANN's toolkit, with stand-ins for its tools."""

import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ascendstep import paths
from ascendstep.project.codegen.render import render

TESTS = Path(__file__).parents[1]
PHASE_ONE = "aclnnStatus {}GetWorkspaceSize({}, uint64_t* workspaceSize, aclOpExecutor** executor);\n"


class Machine:
    def __init__(self, folder, version="8.1.RC1"):
        self.folder = folder
        self.home = folder / "toolkit"
        self.libraries = self.home / "lib64"
        self.prefix = folder / "our package"
        shutil.copytree(paths.TOOLKIT / "lib64", self.libraries)
        shutil.copytree(paths.INCLUDE, self.home / "include", ignore=shutil.ignore_patterns("aclnnop"))
        self.write(f"{platform.machine()}-linux/ascend_toolkit_install.info", f"version={version}\n")
        cast = PHASE_ONE.format("aclnnCast", "const aclTensor* self, const aclDataType dtype, aclTensor* out")
        self.write("include/aclnnop/aclnn_cast.h", cast)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("ASCEND")} | {
            "ASCEND_HOME_PATH": str(self.home),
            "ASCENDSTEP_PACKAGE": str(self.prefix),
            "LD_LIBRARY_PATH": str(self.libraries),
            "PYTHONPATH": ":".join([str(TESTS), *sys.path]),
            "TMPDIR": str(folder),
        }

    def write(self, name, text):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def install_build_tools(self):
        for name, text in render(json.loads((paths.SHARE / "specs.json").read_bytes())).items():
            if name.startswith("sim/"):
                self.write(f"generated/{Path(name).name}", text)
        shutil.copy(TESTS.parent / "sim/toolkit/forward.cpp", self.home / "generated")
        # Unoptimised code compiles in half the time.
        compiler = self.write("bin/c++", f'#!/bin/sh\nexec {os.environ.get("CXX", "c++")} "$@" -O0\n')
        compiler.chmod(0o755)
        search = [TESTS / "atlas", Path(sys.executable).parent, os.environ["PATH"]]
        self.environment |= {"PATH": ":".join(map(str, search)), "CXX": str(compiler)}

    def run(self, *command, **variables):
        """A variable that is None is unset."""
        environment = {name: str(value) for name, value in (self.environment | variables).items() if value is not None}
        return subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True, timeout=600)

    def ascendstep(self, words, **variables):
        return self.run(sys.executable, "-m", "ascendstep", *shlex.split(words), **variables)

    def call(self, function, **variables):
        """Calls a test module's function in a new process, since a process opens CANN only once."""
        program = f"import {function.__module__} as module; module.{function.__name__}()"
        finished = self.run(sys.executable, "-c", program, **variables)
        assert finished.returncode == 0, finished.stderr
