"""Designs of experiments, as values that compose."""

from tunewright.designs.composite import composite
from tunewright.designs.design import Design
from tunewright.designs.fractions import factorial, fraction
from tunewright.designs.plackett_burman import plackett_burman

__all__ = ["Design", "composite", "factorial", "fraction", "plackett_burman"]
