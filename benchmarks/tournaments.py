"""The immune algorithm on leagues with 1 to 3 byes: with its defaults, and with every move as the original had."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import fmean

from tunewright.solvers import rais, ttp

MOVES = ["swap_teams", "swap_homes", "swap_rounds", "partial_swap_teams", "partial_swap_rounds"]
MOVES += ["swap_byes_matches", "grouping_away_byes"]
VARIANTS = {"refined": {}, "original": dict.fromkeys(MOVES, True)}


def distance(league: ttp.League, seconds: float, variant: str, seed: int) -> int:
    schedule = rais.solve(league, seed=seed, seconds=seconds, **VARIANTS[variant]).schedule  # type: ignore[arg-type]
    if league.violations(schedule):
        raise AssertionError(f"an invalid schedule for {league.name} with seed {seed}")
    return league.distance(schedule)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("leagues", nargs="+", help="distance matrices or RobinX files")
    parser.add_argument("--seconds", type=float, default=10, help="for 16 teams; it falls with the square of the size")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()
    print("league byes", *options.variants)
    with ProcessPoolExecutor() as pool:
        for league in (ttp.read(path, byes=byes) for path in options.leagues for byes in (1, 2, 3)):
            runs = (
                partial(distance, league, options.seconds * (len(league) / 16) ** 2, each) for each in options.variants
            )
            means = (fmean(pool.map(run, range(options.seeds))) for run in runs)
            print(league.name, league.byes, *(f"{mean:.0f}" for mean in means), flush=True)


if __name__ == "__main__":
    main()
