import math
import re
import runpy
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "train_transformer.py"


def test_it_learns_and_resumes_bit_for_bit(tmp_path, monkeypatch, capsys):
    def held_out_loss(*options):
        monkeypatch.setattr(sys, "argv", ["example", "--steps", "30", "--width", "16", *options])
        runpy.run_path(str(EXAMPLE), run_name="__main__")
        return float(re.search(r"held-out loss: ([\d.]+)", capsys.readouterr().out)[1])

    checkpoint = ("--checkpoint", str(tmp_path / "run.pt"))
    halfway, resumed = held_out_loss("--stop-at", "12", *checkpoint), held_out_loss(*checkpoint)
    assert resumed == held_out_loss()
    assert resumed < halfway < math.log(256)
