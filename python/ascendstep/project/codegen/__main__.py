from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ascendstep.errors import Error
from ascendstep.project.codegen.reader import read_documents
from ascendstep.project.codegen.render import render


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m ascendstep.project.codegen", description="Generate code from specs."
    )
    parser.add_argument("specs", type=Path, help="the folder of specs")
    parser.add_argument("output", type=Path, help="the folder to write to")
    arguments = parser.parse_args()
    try:
        files = {arguments.output / name: text for name, text in render(read_documents(arguments.specs)).items()}
    except Error as error:
        sys.exit(str(error))
    # An unchanged file keeps its date, so that the build does not compile it again.
    for path, text in files.items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    print(";".join(str(path) for path in files), end="")


main()
