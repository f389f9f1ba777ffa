"""The solvers' speed after compilation: a tour of Ant Colony System beside ACOTSP's, and the others' moves a second."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from overhead import seconds

from tunewright.solvers import acs, ant_solver, moais, nk, rais, tsp, ttp
from tunewright.solvers.multi_objective import Problem

REPEATS = 3


def seconds_for_one(work: Callable[[int], object], count: int) -> float:
    """From the difference between `count` and twice that, so that reading and setting up drop out."""

    def fastest(amount: int) -> float:
        return min(seconds(partial(work, amount)) for _ in range(REPEATS))

    work(count // 100 + 1)
    return (fastest(2 * count) - fastest(count)) / count


def our_tours(cities: tsp.Cities, candidates: int, q0: float, tours: int) -> None:
    acs.solve(cities, ants=10, candidates=candidates, q0=q0, tours=tours)


def their_tours(program: Path, instance: Path, candidates: int, q0: float, tours: int) -> None:
    options = f"--acs --ants 10 --localsearch 0 --tries 1 --time 0 --rho 0.1 --seed 1 --quiet --q0 {q0} --tours {tours}"
    command = [program.absolute(), "-i", instance.absolute(), "--nnants", str(candidates), *options.split()]
    subprocess.run(command, cwd=instance.parent, capture_output=True, check=True)


def colony(cities: tsp.Cities, program: Path | None, tours: int) -> None:
    print("candidates   q0   µs a tour" + "    ACOTSP   ratio" * bool(program))
    with tempfile.TemporaryDirectory() as folder:
        (instance := Path(folder, "cities.tsp")).write_text(cities.text())
        for candidates in (20, len(cities) // 10, 3 * len(cities) // 4):
            for q0 in (0.9, 0.1):
                ours = 1e6 * seconds_for_one(partial(our_tours, cities, candidates, q0), tours)
                line = f"{candidates:10} {q0:4} {ours:11.0f}"
                if program:
                    theirs = 1e6 * seconds_for_one(partial(their_tours, program, instance, candidates, q0), tours)
                    line += f" {theirs:9.0f} {theirs / ours:7.1f}"
                print(line, flush=True)


def others() -> None:
    league, landscape = ttp.scattered(16, byes=2), nk.random_landscape(100, 4, seed=1)
    problem = ant_solver.random_problem(100, 8, 0.14, 0.4, seed=1)  # Too tight to be solved, so no run ends early.
    # Each with the work to time, and the moves in one unit of it.
    solvers = {
        "rais, moves on 16 teams": (lambda n: rais.solve(league, evaluations=n), 500_000, 1),
        "ant-solver, values assigned, 100 variables": (lambda n: ant_solver.solve(problem, evaluations=n), 1_000, 100),
        "nk, bit flips tried, n = 100, k = 4": (lambda n: nk.solve(landscape, evaluations=n), 500_000, 100 / 5),
        "moais, clones on ZDT1": (lambda n: moais.solve(Problem("zdt1"), generations=n), 500, 40),
    }
    for name, (work, count, moves) in solvers.items():
        print(f"{name}: {moves / seconds_for_one(work, count):,.0f} a second", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instance", nargs="?", help="a TSPLIB file; by default, 1,000 uniform cities")
    parser.add_argument("--acotsp", type=Path, help="an ACOTSP program that allows lists of 75%% of the cities")
    parser.add_argument("--tours", type=int, default=1_000)
    options = parser.parse_args()
    colony(
        tsp.read(options.instance) if options.instance else tsp.uniform(1_000, seed=1), options.acotsp, options.tours
    )
    others()


if __name__ == "__main__":
    main()
