"""`ascendstep doctor`: what was found, and what to do next."""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
from pathlib import Path

from ascendstep.cli import EXIT_MISMATCH, EXIT_OK
from ascendstep.diagnosis.doctor import examine
from ascendstep.runtime.devices import get_device

REPORT_VERSION = 1
# Only these go into a report, which may be posted in public.
_VARIABLES = (
    "ASCEND_HOME_PATH",
    "ASCEND_OPP_PATH",
    "ASCEND_CUSTOM_OPP_PATH",
    "ASCEND_RT_VISIBLE_DEVICES",
    "ASCENDSTEP_DEVICE",
    "ASCENDSTEP_PACKAGE",
    "LD_LIBRARY_PATH",
)
_MARGIN = 27


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="probe the chip's arithmetic on this device (default: the first NPU, if any)")
    parser.add_argument("--report", type=Path, metavar="FILE", help="also write a JSON file to attach to a bug report")


def run(arguments: argparse.Namespace) -> int:
    # Before the device is opened, which adds to CANN's search path.
    environment = {name: os.environ.get(name) for name in _VARIABLES}
    findings = []
    for finding in examine(get_device(arguments.device) if arguments.device else None):
        findings.append(finding)
        # Line by line, so that a driver that hangs or crashes leaves what came before.
        label = f"{finding.status:<8} {finding.topic}"
        print(f"{label:<{_MARGIN - 1}}", finding.text.replace("\n", "\n" + " " * _MARGIN), flush=True)
    if arguments.report:
        listed = list(map(dataclasses.asdict, findings))
        report = {"version": REPORT_VERSION, "findings": listed, "environment": environment}
        arguments.report.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
        print(f"Wrote {arguments.report}")
    return EXIT_MISMATCH if any(finding.status == "failed" for finding in findings) else EXIT_OK
