"""Parameters, the rules between them, and their coding as points of the unit cube."""

from tunewright.space.configs import Config
from tunewright.space.parameters import Choice, Component, Integer, Ordinal, Parameter, Real
from tunewright.space.space import Space

__all__ = ["Choice", "Component", "Config", "Integer", "Ordinal", "Parameter", "Real", "Space"]
