from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ascendstep.errors import Error
from ascendstep.project.codegen.reader import read_documents
from ascendstep.project.codegen.render import render, render_committed


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m ascendstep.project.codegen", description="Generate code from specs."
    )
    parser.add_argument("specs", type=Path, help="the folder of specs")
    parser.add_argument("output", type=Path, help="the folder to write to")
    parser.add_argument("--committed", action="store_true", help="write the committed files, and not the build's")
    arguments = parser.parse_args()
    fill = render_committed if arguments.committed else render
    try:
        files = {arguments.output / name: text for name, text in fill(read_documents(arguments.specs)).items()}
    except Error as error:
        sys.exit(str(error))
    # An unchanged file keeps its date, so that the build does not compile it again.
    for path, text in files.items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    print(";".join(str(path) for path in files), end="")


main()
