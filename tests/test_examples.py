import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_acid_plant_demo(tmp_path):
    command = [sys.executable, EXAMPLES / "acid_plant" / "demo.py"]
    out = subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    error, baseline = map(float, re.search(r"Error +([\d.]+)% +([\d.]+)%", out).groups())
    assert 0 < error < baseline / 3
    assert "ok: acid.c" in out
    faults = set(re.findall(r"the plant is in (\w+)", out)) - {"NORMAL"}
    assert faults
    assert faults <= set(re.findall(r"C says (\w+)", out))
    assert "simulated" in out
    assert (tmp_path / "out" / "report.html").exists()
