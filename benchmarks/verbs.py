"""Seconds for each verb, from Python and from the command line with its report, on a target that takes no time.

The usual study has 8 parameters, 30 instances and 500 runs. The large one has ten times as many of each.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from overhead import seconds

import tunewright as tw

TARGET = """import random

def cost(config, instance, seed):
    shape = sum((config[f"x{at}"] - 0.3) ** 2 * 4 / (1 + at) for at in range(6)) - config["c0"]
    return (1 + instance % 3) * (10 + shape + random.Random(f"{seed} {config}").gauss(0, 0.3))
"""
QUESTIONS: dict[str, Callable[[tw.Study], object]] = {
    "run": tw.Study.run,
    "screen": tw.Study.screen,
    "model": tw.Study.model,
    "tune": tw.Study.tune,
    "simplify": tw.Study.simplify,
    "extend c0": lambda study: study.extend(["c0"]),
    "compare baseline x0=0.3": lambda study: study.compare({"baseline": {}, "new": {"x0": 0.3}}),
}


def write_study(folder: Path, scale: int) -> Path:
    lines = [f"budget = {500 * scale}", '[target]\nfunction = "target:cost"']
    lines += [f"[instances]\ntrain = {list(range(30 * scale))}", "[parameters]"]
    lines += [f"x{at} = {{ real = [0, 1] }}" for at in range(6 * scale)]
    lines += [f"c{at} = {{ component = true, default = {str(bool(at)).lower()} }}" for at in range(2 * scale)]
    (folder / "target.py").write_text(TARGET)
    (folder / "study.toml").write_text("\n".join(lines))
    return folder / "study.toml"


def command(study: Path, verb: str, *more: object) -> float:
    name, *options = verb.split()
    arguments = [sys.executable, "-m", "tunewright", name, study, *options, *map(str, more)]
    return seconds(lambda: subprocess.run(arguments, capture_output=True, check=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scales", type=int, nargs="*", default=[1, 10])
    parser.add_argument("--report-runs", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        for scale in options.scales:
            path = write_study(Path(root), scale)
            print(f"Scale {scale}: from Python, and from the command line")
            for at, (verb, ask) in enumerate(QUESTIONS.items()):
                study = tw.Study.read(path, store=f"python-{scale}-{at}.db", progress=False)
                direct = seconds(lambda: ask(study))  # noqa: B023
                print(f"  {verb:24} {direct:6.1f} {command(path, verb, '--store', f'{root}/{scale}-{at}.db'):6.1f}")
        path = write_study(Path(root), 1)
        command(path, "tune", "--tuner", "random", "--budget", options.report_runs, "--no-report")
        print(
            f"On {options.report_runs:,} runs:",
            *(f"{v} {command(path, v):.1f}" for v in ("status", "export", "report")),
        )
        print(f"The report has {path.with_suffix('.html').stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
