import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_pretrained_gpt2_follows_pytorch_and_learns(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["fine_tune_gpt2.py"])
    runpy.run_path(str(EXAMPLES / "fine_tune_gpt2.py"), run_name="__main__")
    rows = [line.split()[-3:] for line in capsys.readouterr().out.splitlines() if line.startswith(("step", "valid"))]
    theirs, float32, bfloat16 = ([float(loss) for loss in column] for column in zip(*rows, strict=True))
    assert float32 == pytest.approx(theirs, abs=1e-3)
    assert bfloat16 == pytest.approx(theirs, rel=0.03)
    assert float32[-1] < float32[0] and bfloat16[-1] < bfloat16[0]
