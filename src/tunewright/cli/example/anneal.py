"""Simulated annealing for the travelling salesman problem: an example of a program to tune.

It knows nothing of tunewright. It takes an instance, a seed and options, and prints a result.
"""

import argparse
import math
import random
from pathlib import Path

MOVES = 20_000
MOVES_PER_COOLING = 100
REACH = {"short": 0.1, "medium": 0.25, "long": 0.5}  # The longest stretch that a move reverses, as a share of the tour.


def anneal(cities: list[list[float]], options: argparse.Namespace) -> float:
    rng, size = random.Random(options.seed), len(cities)
    distance = [[math.dist(a, b) for b in cities] for a in cities]
    tour = rng.sample(range(size), size)
    length = best = sum(distance[tour[i - 1]][tour[i]] for i in range(size))
    start = heat = options.heat * length / size
    reach, stalled = max(2, int(REACH[options.reach] * size)), 0
    for move in range(1, MOVES + 1):
        first = int(rng.random() * (size - 1))
        last = min(first + 1 + int(rng.random() * reach), size - 2)
        a, b, c, d = tour[first - 1], tour[first], tour[last], tour[last + 1]
        change = distance[a][c] + distance[b][d] - distance[a][b] - distance[c][d]
        if change < (heat if options.accept == "threshold" else -heat * math.log(1 - rng.random())):
            tour[first : last + 1] = reversed(tour[first : last + 1])
            length += change
        best, stalled = (length, 0) if length < best else (best, stalled + 1)
        if options.restarts and stalled > options.stall:
            heat, stalled = start, 0
        if move % MOVES_PER_COOLING == 0:
            heat *= options.cooling
            tour.append(tour.pop(0))  # So that every city can move.
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instance", type=Path, help="one city a line, as x y")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--heat", type=float, default=1)
    parser.add_argument("--cooling", type=float, default=0.99)
    parser.add_argument("--accept", choices=["metropolis", "threshold"], default="metropolis")
    parser.add_argument("--reach", choices=list(REACH), default="medium")
    parser.add_argument("--restarts", action="store_true")
    parser.add_argument("--stall", type=int, default=2000)
    options = parser.parse_args()
    cities = [[float(word) for word in line.split()] for line in options.instance.read_text().splitlines()]
    print(f"{len(cities)} cities, {MOVES} moves")
    print(f"best length: {anneal(cities, options):.2f}")


if __name__ == "__main__":
    main()
