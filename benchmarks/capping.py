"""Tuning minisat for CPU time: with a budget of target time, with half of it, and with half of it and capping.

Each answer is then timed on all the test instances. Run examples/minisat/generate.py first.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean, median

import tunewright as tw

FOLDER = Path(__file__).parents[1] / "examples" / "minisat"
COMMAND = tw.Command("minisat -rnd-seed={seed} {parameters} {instance}", success=[10, 20])
NARROW = tw.Space.read(FOLDER / "study.toml")
# Nearly all that minisat accepts, as someone who does not know the solver would write it.
WIDE = tw.Space(
    dict(NARROW.parameters)
    | {
        "decay": tw.Real(0.01, 0.999, default=0.95, flag="-var-decay={}"),
        "clause_decay": tw.Real(0.01, 0.9999, default=0.999, flag="-cla-decay={}"),
        "random": tw.Real(0, 1, default=0, flag="-rnd-freq={}"),
        "rfirst": tw.Integer(1, 10_000, log=True, default=100, flag="-rfirst={}"),
    }
)


def tuned(seed: int, space: tw.Space, seconds: float, capping: bool) -> tuple[float, float, int]:
    """The answer's test time over the baseline's, and the search's seconds and runs."""
    train, test = (sorted((FOLDER / part).glob("*.cnf")) for part in ("train", "test"))
    responses = {"time": tw.Response(measure="cpu", par=10)}
    options = {"responses": responses, "cutoff": 5, "capping": capping, "seed": seed, "progress": False}
    result = tw.Study(COMMAND, space, train, test_instances=test, **options).tune(f"{seconds}s", confirm=2 * len(test))
    return 1 + result.verdict.relative / 100, result.seconds, result.runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--narrow", action="store_true", help="the ranges of the example study")
    options = parser.parse_args()
    for share, capping in ((1, False), (0.5, True), (0.5, False)):
        study = partial(
            tuned, space=NARROW if options.narrow else WIDE, seconds=share * options.seconds, capping=capping
        )
        with ProcessPoolExecutor() as pool:
            ratios, seconds, runs = zip(*pool.map(study, range(options.seeds)), strict=True)
        print(
            f"capping {capping!s:5}  {fmean(seconds):5.1f} s  {fmean(runs):5.0f} runs  "
            f"time over the baseline's: median {median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
