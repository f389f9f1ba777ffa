"""A document as one offline HTML page, and as files for a paper."""

from __future__ import annotations

import io
import itertools
import math
import re
import warnings
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from tunewright.phrases import printable
from tunewright.report.document import Chart, Document, Section, Table
from tunewright.report.plots.style import STYLE
from tunewright.report.tables import to_csv, to_latex
from tunewright.report.writing import write_file
from tunewright.version import VERSION

TAG = re.compile(r"<[^<>]*>")
NEEDLESS = re.compile(r' id="[\w.]+_\d+"| xmlns(:\w+)?="[^"]*"|(?<=\.\d{3})\d+(?![\d"]*e)')
UNDATED = {"svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]), "pdf": {"CreationDate": None}}


def write_report(document: Document, path: Path, export: Path | None) -> None:
    """Write the page, and into the folder `export` each figure as SVG and PDF and each table as CSV and LaTeX."""
    drawings: dict[int, Markup] = {}
    taken = set[str]()
    for number, (titles, part) in enumerate(item for section in document.sections for item in section.walk()):
        contents: dict[str, bytes] = {}
        if isinstance(part, Chart):
            contents = _draw(part, number, ["svg", "pdf"] if export else ["svg"])
            drawings[id(part)] = _inline(contents["svg"].decode())
        elif export:
            rows = [[None if isinstance(c, float) and math.isnan(c) else c for c in row] for row in part.rows]
            contents = {"csv": to_csv(part.header, rows).encode(), "tex": to_latex(part).encode()}
        if export:
            stem = _unused(_slug(dict.fromkeys([*titles[:2], titles[-1]])), taken)
            for kind, data in contents.items():
                write_file(export / f"{stem}.{kind}", data, parents=True)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.tests |= {kind.__name__.lower(): kind.__instancecheck__ for kind in (Chart, Table, Section)}
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    page = template.render(
        document=document,
        drawing=lambda chart: drawings[id(chart)],
        slug=lambda title: _slug([title]),
        figures=itertools.count(1).__next__,
        tables=itertools.count(1).__next__,
        version=VERSION,
    )
    write_file(path, printable(page).encode(errors="backslashreplace"))


def _draw(chart: Chart, number: int, kinds: Sequence[str]) -> dict[str, bytes]:
    # The salt keeps the ids of figures on one page apart. A glyph that our font lacks is the browser's to find.
    with (
        rc_context(STYLE | {"svg.hashsalt": str(number)}),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        figure, buffers = Figure(layout="constrained"), {kind: io.BytesIO() for kind in kinds}
        chart.draw(figure)
        for kind, buffer in buffers.items():
            figure.savefig(buffer, format=kind, metadata=UNDATED[kind])
    return {kind: buffer.getvalue() for kind, buffer in buffers.items()}


def _inline(svg: str) -> Markup:
    """Matplotlib has escaped the text. Only the tags are trimmed."""
    return Markup(TAG.sub(lambda tag: NEEDLESS.sub("", tag[0]), svg[svg.index("<svg") :]))


def _slug(titles: Sequence[str] | dict[str, None]) -> str:
    words = " ".join(title.removeprefix("Response: ")[:40] for title in titles).replace("'", "")
    return re.sub(r"[^a-z0-9]+", "-", words.lower()).strip("-")


def _unused(stem: str, taken: set[str]) -> str:
    name = next(
        each for each in itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2))) if each not in taken
    )
    taken.add(name)
    return name
