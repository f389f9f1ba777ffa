"""Microseconds for one tour of Ant Colony System with 10 ants, after compilation."""

import argparse
import time

from tunewright.solvers import acs, tsp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instance", nargs="?", help="a TSPLIB file; by default, 1,000 uniform cities")
    parser.add_argument("--tours", type=int, default=5_000)
    options = parser.parse_args()
    cities = tsp.read(options.instance) if options.instance else tsp.uniform(1_000, seed=1)
    acs.solve(cities, tours=1)
    print("candidates   q0 = 0.9   q0 = 0.1")
    for candidates in (20, len(cities) // 10, 3 * len(cities) // 4):
        costs = []
        for q0 in (0.9, 0.1):
            started = time.perf_counter()
            acs.solve(cities, candidates=candidates, q0=q0, tours=options.tours)
            costs.append(1e6 * (time.perf_counter() - started) / options.tours)
        print(f"{candidates:10} {costs[0]:10.0f} {costs[1]:10.0f}")


if __name__ == "__main__":
    main()
