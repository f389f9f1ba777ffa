"""The case study of Ridge and Kudenko, as a folder that any verb can use."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files

from tunewright.solvers import held_karp, tsp

INSTANCES_OF_A_SIZE = {"train": 4, "test": 5}


def study_files(sizes: Sequence[int], stagnation: int) -> dict[str, str]:
    """The study file, its target, and uniform instances of each size with their lower bounds."""
    contents = {
        name: files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("study.toml", "target.py")
    }
    contents["target.py"] = contents["target.py"].replace("STAGNATION = 0", f"STAGNATION = {stagnation}")
    table = ["instance,reference,size"]
    for part, count in INSTANCES_OF_A_SIZE.items():
        for size in dict.fromkeys(sizes):
            for _ in range(count):
                cities = tsp.uniform(size, seed=len(table))
                contents[f"{part}/{cities.name}.tsp"] = cities.text()
                table.append(f"{cities.name},{held_karp.lower_bound(cities)},{size}")
    return contents | {"instances.csv": "\n".join([*table, ""])}
