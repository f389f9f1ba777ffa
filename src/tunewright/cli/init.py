import random
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from tunewright.cli.options import Json
from tunewright.cli.output import show, write_new

INSTANCES = {"train": 20, "test": 20}


def init(
    folder: Path | None = None,
    /,
    *,
    source: Annotated[Path | None, Parameter(name="--from")] = None,
    json: Json = False,
) -> None:
    """Write a commented study with a small example solver, or convert another tool's file.

    Parameters
    ----------
    folder
        Where to write; by default here, or beside the file to convert. No existing file is replaced.
    source
        An irace scenario or parameter file, a PCS file, or ConfigSpace's JSON or YAML.
    """
    from tunewright.runs.execute import command_line

    folder, notes = folder or (source.parent if source else Path()), list[str]()
    if source:
        from tunewright.formats.conversion import convert

        text, notes = convert(source, folder)
    write_new(folder, {"study.toml": text} if source else _example())
    study = str(folder / "study.toml")
    steps = "".join(f"\n  {command_line(['tunewright', verb, study])}" for verb in ("check", "run"))
    wrote = f"Wrote {study}." if source else f"Wrote {study}, an example solver and its instances."
    show({"study": study, "notes": notes}, " ".join([wrote, *notes, f"Next:{steps}"]), json=json)


def _example() -> dict[str, str]:
    example = files(__package__).joinpath("example")
    contents = {name: example.joinpath(name).read_text(encoding="utf-8") for name in ("study.toml", "anneal.py")}
    rng = random.Random(1)
    for part, count in INSTANCES.items():
        for number in range(1, count + 1):
            cities = [f"{rng.randrange(1000)} {rng.randrange(1000)}\n" for _ in range(rng.randint(40, 80))]
            contents[f"{part}/cities-{number:02}.txt"] = "".join(cities)
    return contents
