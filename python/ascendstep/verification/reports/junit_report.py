"""The report as JUnit XML, for CI servers."""

from __future__ import annotations

from xml.etree import ElementTree

from ascendstep.verification.notation import printable
from ascendstep.verification.reports.report import Report
from ascendstep.verification.reports.text import explain_result


def to_junit(report: Report) -> str:
    totals = {
        "name": f"ascendstep {report.command}",
        "tests": str(len(report.results)),
        "failures": str(report.counts["failed"]),
        "errors": str(report.counts["refused"]),
        "time": f"{sum(result.seconds for result in report.results):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for result in report.results:
        group = (
            ".".join(filter(None, (result.operator, result.target, result.dtype)))
            if result.operator
            else report.command
        )
        names = {"classname": printable(group), "name": printable(result.name)}
        element = ElementTree.SubElement(suite, "testcase", names, time=f"{result.seconds:.3f}")
        if result.status != "passed":
            lines = explain_result(result)
            tag = "failure" if result.status == "failed" else "error"
            ElementTree.SubElement(
                element, tag, message=lines[0] if tag == "failure" else f"not checked: {lines[0]}"
            ).text = "\n".join(lines)
    if notes := [*report.notes, *(line for remark in report.remarks for line in remark.text.splitlines())]:
        ElementTree.SubElement(suite, "system-out").text = "\n".join(map(printable, notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
