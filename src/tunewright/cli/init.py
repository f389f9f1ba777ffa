import random
from importlib.resources import files
from pathlib import Path

from tunewright.cli.shared import Json, show, write_new

INSTANCES = {"train": 20, "test": 20}


def init(folder: Path, /, *, json: Json = False) -> None:
    """Write a commented study with a small example solver, to run and then adapt.

    Parameters
    ----------
    folder
        Where to write. No existing file is replaced.
    """
    example = files(__package__).joinpath("example")
    contents = {name: example.joinpath(name).read_text(encoding="utf-8") for name in ("study.toml", "anneal.py")}
    rng = random.Random(1)
    for part, count in INSTANCES.items():
        for number in range(1, count + 1):
            cities = [f"{rng.randrange(1000)} {rng.randrange(1000)}\n" for _ in range(rng.randint(40, 80))]
            contents[f"{part}/cities-{number:02}.txt"] = "".join(cities)
    write_new(folder, contents)

    from tunewright.runs.execute import command_line

    study = str(folder / "study.toml")
    steps = "".join(f"\n  {command_line(['tunewright', verb, study])}" for verb in ("check", "tune"))
    show({"study": study}, f"Wrote {study}, an example solver and its instances. Next:{steps}", json=json)
