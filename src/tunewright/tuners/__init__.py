"""Tuners, one to a file, behind the protocol in `protocol.py`."""

from importlib import import_module

from tunewright.errors import InputError, suggest
from tunewright.tuners.protocol import Block, Problem, Trial, Tuner, TunerFactory

__all__ = ["BUILT_IN", "Block", "Problem", "Trial", "Tuner", "TunerFactory", "check_tuner", "find_tuner"]

BUILT_IN = {
    "auto": "auto.Auto",
    "evoca": "evoca.Evoca",
    "frace": "frace.FRace",
    "irace": "irace.IRace",
    "paramils": "paramils.FocusedILS",
    "paramils-basic": "paramils.BasicILS",
    "revac": "revac.Revac",
    "spo": "spo.Spo",
    "random": "random.RandomSearch",
}


def check_tuner(tuner: object) -> None:
    if not callable(tuner) and not (isinstance(tuner, str) and tuner in BUILT_IN):
        raise InputError(f"{tuner!r} is not a tuner; {suggest(tuner, BUILT_IN)}")


def find_tuner(name: str | TunerFactory, *, capping: bool = False) -> TunerFactory:
    check_tuner(name)
    if not isinstance(name, str):
        return name
    module, _, kind = ("capping.Capping" if capping and name == "auto" else BUILT_IN[name]).partition(".")
    factory: TunerFactory = getattr(import_module(f"{__name__}.{module}"), kind)
    return factory
