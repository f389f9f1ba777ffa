"""Tuners, one to a file, behind the protocol in `protocol.py`."""

from importlib import import_module

from tunewright.errors import InputError, suggest
from tunewright.tuners.protocol import Block, Problem, Trial, Tuner, TunerFactory

__all__ = ["BUILT_IN", "Block", "Problem", "Trial", "Tuner", "TunerFactory", "check_tuner", "find_tuner"]

BUILT_IN = {"auto": "Auto", "random": "RandomSearch"}


def check_tuner(tuner: object) -> None:
    if not callable(tuner) and not (isinstance(tuner, str) and tuner in BUILT_IN):
        raise InputError(f"{tuner!r} is not a tuner; {suggest(tuner, BUILT_IN)}")


def find_tuner(name: str | TunerFactory) -> TunerFactory:
    check_tuner(name)
    if not isinstance(name, str):
        return name
    factory: TunerFactory = getattr(import_module(f"{__name__}.{name}"), BUILT_IN[name])
    return factory
