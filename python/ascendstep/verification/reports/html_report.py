"""The report as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

import functools
from importlib import resources

import jinja2

from ascendstep.verification.comparison.result import Comparison
from ascendstep.verification.notation import printable
from ascendstep.verification.reports import charts, text
from ascendstep.verification.reports.report import Report, Result


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["printable"] = printable
    return environment.from_string((resources.files(__package__) / "page.html.jinja").read_text(encoding="utf-8"))


def to_html(report: Report) -> str:
    failures_first = sorted(report.results, key=lambda result: ("failed", "refused", "passed").index(result.status))
    return _template().render(report=report, results=failures_first, text=text, charts=charts, shown=_shown)


def _shown(result: Result) -> list[Comparison]:
    """The outputs that failed, or else the one that came nearest to it."""
    failed = [comparison for comparison in result.comparisons if not comparison.passed]
    nearest = sorted(result.comparisons, key=lambda comparison: (-comparison.tolerance_used, -comparison.compared))
    return failed[: text.MAX_EXPLAINED_TENSORS] or nearest[:1]
