"""Tune a stochastic algorithm and prove the result on unseen instances."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tunewright.version import VERSION

if TYPE_CHECKING:
    from tunewright import designs, stats
    from tunewright.ask_tell import AskTell, Request
    from tunewright.elsewhere import analyse, design, write_report
    from tunewright.errors import InputError, StoreError, TargetError, TunewrightError
    from tunewright.procedures.results.basic import Checked, Compared, Importance, StudyStatus, Tuned, Verdict
    from tunewright.procedures.results.components import Extended, Simplified
    from tunewright.procedures.results.experiments import Analysed, Modelled, Screened
    from tunewright.procedures.results.studied import Studied
    from tunewright.runs.clusters import Cluster
    from tunewright.runs.command import Command
    from tunewright.runs.responses import Response
    from tunewright.space import Choice, Component, Integer, Ordinal, Real, Space
    from tunewright.study import Study
    from tunewright.tuners import Block, Problem, Trial, Tuner

__version__ = VERSION
__all__ = [
    "Analysed",
    "AskTell",
    "Block",
    "Checked",
    "Choice",
    "Cluster",
    "Command",
    "Compared",
    "Component",
    "Extended",
    "Importance",
    "InputError",
    "Integer",
    "Modelled",
    "Ordinal",
    "Problem",
    "Real",
    "Request",
    "Response",
    "Screened",
    "Simplified",
    "Space",
    "StoreError",
    "Studied",
    "Study",
    "StudyStatus",
    "TargetError",
    "Trial",
    "Tuned",
    "Tuner",
    "TunewrightError",
    "Verdict",
    "analyse",
    "design",
    "designs",
    "stats",
    "write_report",
]

_HOMES = (
    "errors",
    "space",
    "tuners",
    "runs.responses",
    "runs.command",
    "procedures.results.basic",
    "study",
    "runs.clusters",
    "ask_tell",
    "procedures.results.experiments",
    "procedures.results.components",
    "procedures.results.studied",
    "elsewhere",
)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Loaded on first use, so that --help and worker processes start without NumPy.
        if name in ("designs", "stats"):
            return import_module(f"{__name__}.{name}")
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := import_module(f"{__name__}.{home}"), name):
                    return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
