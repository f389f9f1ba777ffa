"""The case studies, each as a folder that any verb can use, and the questions that its demo asks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from typing import Any

from tunewright import Study

INSTANCES_OF_A_SIZE = {"train": 4, "test": 5}
COMPARED_TUNERS = {"ant-solver": ["frace", "paramils", "revac", "evoca", "irace", "auto"], "nk": ["evoca", "irace"]}


def study_files(name: str, sizes: Sequence[int], stagnation: int) -> dict[str, str]:
    """The study file and its target. For acs, also uniform instances of each size, with their lower bounds."""
    stem, home = name.replace("-", "_"), files(__package__)
    sources = {"study.toml": f"{stem}.toml", "target.py": f"{stem}_target.py"}
    contents = {file: home.joinpath(source).read_text(encoding="utf-8") for file, source in sources.items()}
    if name != "acs":
        return contents
    from tunewright.solvers import held_karp, tsp

    contents["target.py"] = contents["target.py"].replace("STAGNATION = 0", f"STAGNATION = {stagnation}")
    table = ["instance,reference,size"]
    for part, count in INSTANCES_OF_A_SIZE.items():
        for size in dict.fromkeys(sizes):
            for _ in range(count):
                cities = tsp.uniform(size, seed=len(table))
                contents[f"{part}/{cities.name}.tsp"] = cities.text()
                table.append(f"{cities.name},{held_karp.lower_bound(cities)},{size}")
    return contents | {"instances.csv": "\n".join([*table, ""])}


def answers(name: str, study: Study, apart: Callable[[str], Study], budget: int | None) -> Iterator[tuple[str, Any]]:
    """`apart` gives the study with a store of its own, so that no tuner learns from another's runs."""
    if name == "acs":
        yield "screen", study.screen()
        yield "model", study.model(budget)
        return
    tuned = {tuner: apart(tuner).tune(budget, tuner=tuner, confirm=0).best for tuner in COMPARED_TUNERS.get(name, [])}
    if tuned:
        yield "compare", study.compare({"baseline": {}} | tuned, 100 * (len(tuned) + 1))
    yield "simplify", study.simplify(budget)
