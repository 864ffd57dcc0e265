"""Runs several programs in one process."""

import runpy
import sys

for program in sys.argv[1:]:
    runpy.run_path(program)
