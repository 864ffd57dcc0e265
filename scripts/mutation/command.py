"""The command line of scripts/mutate, and its verdicts."""

from __future__ import annotations

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ascendstep.spec import specs
from ascendstep.verification.cases.case import our_operators, standard_cases
from mutation.library import ROOT, build_mutants
from mutation.probes import probe
from mutation.rules import Mutant
from mutation.trials import Bench, Trial

CAUGHT = "caught"
MISSED = "MISSED: they pass the standard cases, and fail a probe"
WITHIN_TOLERANCE = "change some bits, but stay within the tolerance"
SAME_BITS = "give the same bits in every probe"
UNPROBED = "give the same bits in the standard cases, and no probe exercises them"
UNEXERCISED = "are exercised by no case and no probe"


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/mutate", description="Checks that `verify` catches faulty kernels.")
    parser.add_argument("operators", nargs="*", metavar="OPERATOR", help="the name of a spec (default: all)")
    parser.add_argument("--build", type=Path, default=ROOT / "build/dev", help="a build folder made with -G Ninja")
    parser.add_argument("--only", default="", metavar="REGEX", help="the mutants whose description matches")
    parser.add_argument("--probes", type=int, default=100, help="how many to draw for each operator (default: 100)")
    parser.add_argument("--seconds", type=float, default=0.5, help="CPU time of one mutant's probes (default: 0.5)")
    parser.add_argument("--seed", type=int, default=1, help="of the probes")
    arguments = parser.parse_args()
    names = arguments.operators or list(specs())
    if strangers := set(names) - set(specs()):
        parser.error(f"there is no spec of {', '.join(sorted(strangers))}; choose from {', '.join(specs())}")
    if not (arguments.build / "build.ninja").exists():
        parser.error(f"{arguments.build} holds no Ninja build; docs/architecture.md says how to make one")

    library, mutants = build_mutants(arguments.build.resolve(), [specs()[name] for name in names])
    bench = Bench(library, len(mutants))
    if not (mutants := [mutant for mutant in mutants if re.search(arguments.only, str(mutant))]):
        parser.error("--only matches no mutant")
    operators = [operator for operator in our_operators().values() if operator.spec.name in names]
    standard = bench.prepare([case for operator in operators for case in standard_cases(operator)], must_pass=True)
    standard.sort(key=lambda trial: trial.seconds)
    drawn = [probe(operator, index, arguments.seed) for index in range(arguments.probes) for operator in operators]
    probes = bench.prepare(drawn, must_pass=False)

    verdicts: dict[str, list[tuple[Mutant, str]]] = defaultdict(list)
    for mutant in mutants:
        verdict, detail = _verdict(bench, mutant, standard, probes, arguments.seconds)
        verdicts[verdict].append((mutant, detail))
    _print_report(verdicts)
    return 1 if verdicts[MISSED] else 0


def _verdict(
    bench: Bench, mutant: Mutant, standard: Sequence[Trial], probes: Sequence[Trial], seconds: float
) -> tuple[str, str]:
    # A case that does not exercise the mutant cannot tell it from the unchanged kernel.
    cases = bench.examine(mutant.number, [trial for trial in standard if mutant.number in trial.exercised])
    if cases.failed:
        return CAUGHT, cases.failure
    chosen: list[Trial] = []
    for trial in probes:
        if mutant.number in trial.exercised and (trial.seconds < seconds or not chosen):
            chosen.append(trial)
            seconds -= trial.seconds
    probed = bench.examine(mutant.number, chosen)
    if probed.failed:
        return MISSED, f"{probed.failure} in {probed.failed}: {probed.failed.case.describe()}"
    if cases.changed_bits or probed.changed_bits:
        return WITHIN_TOLERANCE, f"{probed.runs} probes"
    if probed.runs:
        return SAME_BITS, f"{probed.runs} probes"
    return UNPROBED if cases.runs else UNEXERCISED, ""


def _print_report(verdicts: dict[str, list[tuple[Mutant, str]]]) -> None:
    survivors = (UNEXERCISED, UNPROBED, SAME_BITS, WITHIN_TOLERANCE, MISSED)
    for verdict in survivors:
        if verdicts[verdict]:
            print(f"\nMutants that {verdict}" if verdict != MISSED else f"\n{verdict}")
        for mutant, detail in sorted(verdicts[verdict], key=lambda entry: (entry[0].file, entry[0].line)):
            print(f"  {mutant}" + (f"  [{detail}]" if detail else ""))
    print(f"\n{sum(map(len, verdicts.values())):5} mutants")
    for failure, count in Counter(detail for _, detail in verdicts[CAUGHT]).most_common():
        print(f"{count:5} caught by {failure}")
    for verdict in survivors:
        print(f"{len(verdicts[verdict]):5} {verdict}")
