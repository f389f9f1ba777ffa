"""Write uniform random 3-SAT instances at the satisfiability threshold into train/ and test/ beside this file."""

import argparse
import random
from pathlib import Path

CLAUSES_PER_VARIABLE = 4.26


def formula(variables: int, rng: random.Random) -> str:
    clauses = round(CLAUSES_PER_VARIABLE * variables)
    lines = [f"p cnf {variables} {clauses}"]
    for _ in range(clauses):
        literals = [variable * rng.choice((-1, 1)) for variable in rng.sample(range(1, variables + 1), 3)]
        lines.append(" ".join(map(str, [*literals, 0])))
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variables", type=int, default=175)
    parser.add_argument("--count", type=int, default=100, help="instances in each folder")
    options = parser.parse_args()
    rng = random.Random(1)
    for part in ("train", "test"):
        folder = Path(__file__).parent / part
        folder.mkdir(exist_ok=True)
        for number in range(options.count):
            (folder / f"{number:03}.cnf").write_text(formula(options.variables, rng))


if __name__ == "__main__":
    main()
