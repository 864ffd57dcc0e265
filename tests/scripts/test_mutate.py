"""The rules of scripts/mutate make the mutants that they name, and change nothing while none is chosen."""

import subprocess
from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "scripts"
SOURCE = """
namespace AscendC {
void Sub(int& out, int a, int b, int n) { out = (a-b)*n; }
void Add(int& out, int a, int b, int n) { out = (a+b)*n; }
}
constexpr int kTwo = 1 + 1;  // a + b
int Kernel(int n, bool negate) {
    int sum = 0;
    AscendC::Sub(sum, 7, kTwo, n);
    for (int i = 0; i < n; ++i) sum += 100;
    if (negate) return -sum;
    return sum;
}
"""
MAIN = """
#include <cstdio>
int main() {
    for (; mutation_chosen < MUTATION_COUNT; ++mutation_chosen) std::printf("%d ", Kernel(3, true));
}
"""


def test_each_rule_makes_its_mutant(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    from mutation.rules import rewrite

    text, mutants = rewrite("kernel.cpp", SOURCE, 0)
    switches = ["-include", SCRIPTS / "mutation/switches.h", f"-DMUTATION_COUNT={len(mutants)}"]
    command = ["c++", "-std=c++17", *switches, "-x", "c++", "-", "-o", tmp_path / "kernel"]
    subprocess.run(command, input=text + MAIN, text=True, check=True)
    unchanged, *results = map(int, subprocess.check_output(tmp_path / "kernel").split())
    assert unchanged == -315
    assert {(mutant.line, mutant.rule): result for mutant, result in zip(mutants, results, strict=True)} == {
        (9, "dropped call"): -300,
        (9, "Add for Sub"): -327,
        (9, "swapped operands"): -285,
        (9, "tail off by one"): -310,
        (10, "loop ends early"): -215,
        (10, "dropped update"): -15,
        (11, "always true"): -315,
        (11, "always false"): 315,
        (11, "dropped sign"): 315,
    }
