"""The rules that make mutants. They read C++ as clang-format leaves it, with spaces around each binary operator."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

_OTHER_INSTRUCTION = {
    **{"Add": "Sub", "Sub": "Add", "Mul": "Add", "Div": "Mul", "Max": "Min", "Min": "Max", "And": "Or", "Or": "And"},
    **{"Adds": "Muls", "Muls": "Adds", "Maxs": "Mins", "Mins": "Maxs", "Sqrt": "Abs"},
}
_OTHER_ROUNDING = {
    "CAST_RINT": ("CAST_TRUNC", "CAST_ROUND"),
    "CAST_FLOOR": ("CAST_RINT",),
    "CAST_TRUNC": ("CAST_RINT",),
}
# Races, buffers and caches are what the simulator's own checks are for. No choice of inputs would show them.
_UNMUTATED_CALLS = re.compile(
    r"Barrier|Await|Arrive|etFlag|WaitFlag|Sync|InitBuffer|Que|FreeTensor|Cache|HF32|^[A-Z_]+$"
)
_KEYWORDS = ("if", "for", "while", "switch", "return")
_LEFT_ALONE = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | "[^"\n]*" | \boperator\W+?(?=\()
    | ^\#ifdef\ ASCENDSTEP_SIMD.*?^\#(?:else|endif) | ^\#(?:[^\n]*\\\n)*[^\n]*
    | \btemplate\ <[^\n]* | \b(?:static_assert|using|constexpr(?!\ \())\b[^;{]*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_STATEMENT_START = r"(?:[;{})]|\belse)\s+"


@dataclass(frozen=True)
class Mutant:
    number: int
    file: str
    line: int
    rule: str
    code: str
    """The source line, with ▸ at the place that is changed."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.rule}: {self.code}"


def rewrite(file: str, source: str, first_number: int) -> tuple[str, list[Mutant]]:
    """Returns source with every mutant compiled in behind switches.h, and with the same line numbers."""
    rewriter = _Rewriter(file, source, first_number)
    rewriter.mutate_calls()
    rewriter.mutate_assignments()
    rewriter.mutate_conditions()
    rewriter.mutate_operators()
    return rewriter.result(), rewriter.mutants


class _Rewriter:
    def __init__(self, file: str, source: str, first_number: int) -> None:
        self.mutants: list[Mutant] = []
        self._file, self._source, self._first_number = file, source, first_number
        self._insertions: list[tuple[int, str]] = []
        # The same text, with blanks in place of whatever does not run.
        self._code = _LEFT_ALONE.sub(lambda match: " " * len(match[0]), source)
        # Without their spaces, the operators in template arguments match no rule.
        self._code = re.sub(r"(?<=\w<)[^<>;\n]+(?=>)", lambda match: match[0].replace(" ", "_"), self._code)
        for start, end in self._parentheses_after(r"\bif constexpr "):
            self._code = self._code[:start] + " " * (end - start) + self._code[end:]
        self._loop_headers = list(self._parentheses_after(r"\b(?:for|while) "))

    def mutate_calls(self) -> None:
        for match in re.finditer(rf"(?={_STATEMENT_START}(?!\.)([\w:.]*?(\w+)(?:<[\w:]+>)?)\()", self._code):
            (start, opening), name = match.span(1), match[2]
            end = self._closing(opening)
            if self._code[end + 1] != ";" or self._is_in_loop_header(start):
                continue
            if name in _KEYWORDS or _UNMUTATED_CALLS.search(name):
                continue
            others = [("dropped call", ""), *_other_calls(match[1], self._arguments(opening + 1, end))]
            choices = "".join(f"mutation::Is({self._new(start, rule)}) ? void({call}) : " for rule, call in others)
            self._wrap(start, end + 1, f"{choices}void(")

    def mutate_assignments(self) -> None:
        for match in re.finditer(rf"(?={_STATEMENT_START}([\w.]+ [-+*]= [^;{{}}]+);)", self._code):
            if not self._is_in_loop_header(match.start(1)):
                self._wrap(
                    *match.span(1), f"mutation::Is({self._new(match.start(1), 'dropped update')}) ? void() : void("
                )

    def mutate_conditions(self) -> None:
        """Those that compare are left to `mutate_operators`."""
        spans = [span for span in self._parentheses_after(r"\bif ") if not self._compares(*span)]
        spans += [
            match.span(1) for match in re.finditer(r"(?:[({]|(?:,| =|return)\s+)([\w.]+(?:\(\))?) \?", self._code)
        ]
        for start, end in spans:
            self._wrap(start, end, f"mutation::Force({self._new(start, 'always true', 'always false')}, ")

    def mutate_operators(self) -> None:
        for match in re.finditer(r"(?<= )([-+*/%^]|<<|>>|[<>]=?|[=!]=)(?=\s)(?!\s+\.\.\.)(?<!\.\.\. .)", self._code):
            operator, at = match[1], match.start()
            if not self._compares(at - 1, match.end() + 1):
                marker = f"Drop{{{self._new(at, 'dropped operand')}}}"
            elif operator[0] in "<>" and self._is_in_loop_header(at):
                marker = f"Early{{{self._new(at, 'loop ends early')}}}"
            else:
                marker = f"Decide{{{self._new(at, 'always true', 'always false')}}}"
            self._insertions.append((match.end(), f" mutation::{marker} {operator}"))
        for match in re.finditer(r"(?:[({]|[,=?:] |return )(-)(?=[A-Za-z(])", self._code):
            number = self._new(match.start(1), "dropped sign")
            self._insertions.append((match.end(), f"mutation::Choose({number}, 1, -1) * "))

    def result(self) -> str:
        pieces, done = [], 0
        for at, text in sorted(self._insertions, key=lambda insertion: insertion[0]):
            pieces += [self._source[done:at], text]
            done = at
        return "".join([*pieces, self._source[done:]])

    def _new(self, at: int, *rules: str) -> int:
        """Adds a mutant for each rule, and returns the first one's number."""
        first = self._first_number + len(self.mutants)
        before, after = self._source[:at].split("\n"), self._source[at:].partition("\n")[0]
        code = f"{before[-1]}▸{after}".strip()
        self.mutants += [Mutant(first + index, self._file, len(before), rule, code) for index, rule in enumerate(rules)]
        return first

    def _wrap(self, start: int, end: int, opening: str) -> None:
        self._insertions += [(start, opening), (end, ")")]

    def _is_in_loop_header(self, at: int) -> bool:
        return any(start <= at < end for start, end in self._loop_headers)

    def _compares(self, start: int, end: int) -> bool:
        return bool(re.search(r" (?:[<>]=?|[=!]=)\s", self._code[start:end]))

    def _parentheses_after(self, pattern: str) -> Iterator[tuple[int, int]]:
        for match in re.finditer(rf"{pattern}\(", self._code):
            yield match.end(), self._closing(match.end() - 1)

    def _depths(self, start: int) -> Iterator[tuple[int, int]]:
        depth = 0
        for at in range(start, len(self._code)):
            depth += (self._code[at] in "([{") - (self._code[at] in ")]}")
            yield at, depth

    def _closing(self, opening: int) -> int:
        return next(at for at, depth in self._depths(opening) if depth == 0)

    def _arguments(self, start: int, end: int) -> list[str]:
        arguments = []
        for at, depth in self._depths(start):
            if at == end or (depth == 0 and self._code[at] == ","):
                arguments.append(" ".join(re.sub("//.*", "", self._source[start:at]).split()))
                start = at + 1
            if at == end:
                break
        return arguments


def _other_calls(callee: str, arguments: list[str]) -> Iterator[tuple[str, str]]:
    """The rules for Ascend C's vector calls."""

    def call(given: list[str], function: str = callee) -> str:
        return f"{function}({', '.join(given)})"

    name, text = callee.removeprefix("AscendC::"), call(arguments)
    if name == callee and name not in (*_OTHER_INSTRUCTION, "Cast", "Select", "Duplicate"):
        return
    if name in _OTHER_INSTRUCTION:
        yield f"{_OTHER_INSTRUCTION[name]} for {name}", call(arguments, f"AscendC::{_OTHER_INSTRUCTION[name]}")
    if at := 1 if name in ("Sub", "Div") else 2 if "VSEL_TENSOR_TENSOR_MODE" in text else 0:
        yield "swapped operands", call([*arguments[:at], arguments[at + 1], arguments[at], *arguments[at + 2 :]])
    for mode, others in _OTHER_ROUNDING.items():
        yield from ((f"rounding mode {other}", text.replace(mode, other)) for other in others if mode in text)
    if re.search(r"\bn\b|[cC]ount\b|[lL]ength", arguments[-1]):
        yield "tail off by one", call([*arguments[:-1], f"({arguments[-1]}) - 1"])
