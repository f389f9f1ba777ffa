"""The examples that come with tunewright."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import tunewright


@pytest.mark.skipif(not shutil.which("minisat") and not os.environ.get("CI"), reason="minisat is not installed")
def test_minisat_is_tuned_to_fewer_conflicts_on_unseen_formulas(project):
    for name in ("study.toml", "generate.py"):
        shutil.copy(Path(__file__).parents[1] / "examples" / "minisat" / name, project.folder)
    subprocess.run([sys.executable, project.folder / "generate.py", "--variables", "140", "--count", "60"], check=True)
    tuned = project.json("tune", "--budget", 400)
    assert (tuned["runs"], tuned["failures"]) == (400, 0)
    assert (tuned["verdict"]["outcome"], tuned["verdict"]["instances"], tuned["verdict"]["unseen"]) == (
        "better",
        60,
        True,
    )
    assert len({run["worker"] for run in project.json("export")}) == 2


def test_the_demo_screens_and_models_ant_colony_system_and_names_its_report(tmp_path):
    result = json.loads(tunewright("demo", "--cities", 30, 50, "--stagnation", 3, "--json", folder=tmp_path).stdout)
    assert result["screen"]["important"][0] == "beta"
    assert result["model"]["verdict"]["unseen"]
    assert "Half-normal plot" in (tmp_path / result["report"]).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["rais", "ant-solver", "nk", "moais"])
def test_each_demo_ends_with_a_design_and_a_report(name, tmp_path):
    result = json.loads(tunewright("demo", name, "--budget", 60, "--workers", 1, "--json", folder=tmp_path).stdout)
    assert result["simplify"]["runs"] == 60
    assert "Simplification" in (tmp_path / result["report"]).read_text(encoding="utf-8")
