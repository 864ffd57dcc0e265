"""The report as JSON. Within a version, keys are added but never changed or removed."""

from __future__ import annotations

import dataclasses
import json
import math

from ascendstep.verification.reports.report import Report

VERSION = 1


def to_json(report: Report) -> str:
    document = {
        "format": "ascendstep-report",
        "version": VERSION,
        "command": report.command,
        "passed": report.passed,
        "counts": report.counts,
        "interrupted": report.interrupted,
        "notes": report.notes,
        "remarks": report.remarks,
        "results": [{"status": result.status, **vars(result)} for result in report.results],
    }
    return json.dumps(_plain(document), allow_nan=False) + "\n"


def _plain(value: object) -> object:
    """JSON has no NaN or infinity, so those become the strings "nan", "inf" and "-inf"."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return _plain(vars(value)) if dataclasses.is_dataclass(value) else value
