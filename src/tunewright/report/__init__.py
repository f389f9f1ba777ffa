"""Results and progress, as people and other programs read them."""

from tunewright.procedures.results.basic import Readable
from tunewright.report.texts import text_of

Readable.wording = text_of
