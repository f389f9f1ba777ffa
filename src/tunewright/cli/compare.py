from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tunewright.cli.options import Margin, StudyFile
from tunewright.cli.question import USUAL, Common
from tunewright.errors import InputError, suggest

if TYPE_CHECKING:
    from tunewright.study import Study


def compare(
    study: StudyFile,
    /,
    *configs: str,
    budget: int | None = None,
    margin: Margin = None,
    on: Literal["test", "all"] = "test",
    common: Common = USUAL,
) -> None:
    """Say whether configurations beat the first one, and by how much.

    Parameters
    ----------
    configs
        Each is "baseline", "best" (the last tuning's), a name under [configurations], a JSON file, or changes such
        as heat=2,restarts=false. A single one is compared with the baseline; with none, all named ones are.
    budget
        The runs of all configurations together.
    on
        "all" adds the training instances, which is fair only if no configuration was tuned on them.
    """
    with common.open(study) as loaded:
        names = list(configs) if len(configs) > 1 else ["baseline", *(configs or loaded.configurations)]
        if len(set(names)) < 2:
            raise InputError("name two or more different configurations, such as: baseline best")
        compared = loaded.compare({name: _find(name, loaded) for name in names}, budget, margin=margin, on=on)
    common.finish(loaded, compared)


def _find(name: str, study: Study) -> Any:
    from tunewright.formats.arguments import parse_assignments, read_configuration

    if name in study.configurations:
        return study.configurations[name]
    if name in ("baseline", "default"):
        return {}
    if name == "best":
        return study.best()
    if name.lower().endswith(".json"):
        return read_configuration(Path(name))
    if "=" in name:
        return parse_assignments(name, study.space)
    hint = suggest(name, ["baseline", "best", *study.configurations])
    raise InputError(f"{name!r} is not a known configuration, a .json file or a list of name=value; {hint}")
