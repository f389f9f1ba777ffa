"""Published data with independent answers. It is not part of the project, so tests that need it may skip."""

import csv
import json
import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("TUNEWRIGHT_REFERENCE_DATA", "no reference data"))
needs_data = pytest.mark.skipif(not FOLDER.is_dir(), reason="TUNEWRIGHT_REFERENCE_DATA is not set")


def table(name):
    with (FOLDER / name).open(newline="") as file:
        return [{key: _number(value) for key, value in row.items()} for row in csv.DictReader(file)]


def experiment(name):
    """The runs as columns, and R's answers."""
    rows = table(f"experiments/{name}.csv")
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    return columns, json.loads((FOLDER / "experiments" / f"{name}.json").read_text())


def _number(text):
    try:
        return float(text)
    except ValueError:
        return text
