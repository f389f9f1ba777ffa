"""Instances of the travelling salesman problem, and their files."""

import itertools

import numpy as np
import pytest
from reference import FOLDER, needs_data, table

from tunewright import InputError
from tunewright.solvers import acs, held_karp, tsp

SQUARE = (
    "NAME: s\nTYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 0 3\n3 4 3\n4 4 0\nEOF\n"
)


def read(tmp_path, text):
    (tmp_path / "a.tsp").write_text(text, encoding="utf-8", newline="")
    return tsp.read(tmp_path / "a.tsp")


def test_clustered_cities_lie_closer_together_and_a_written_instance_reads_back(tmp_path):
    spread, bunched = tsp.uniform(500, seed=1), tsp.clustered(500, seed=1)
    assert acs.solve(bunched, tours=10).length < 0.7 * acs.solve(spread, tours=10).length
    assert np.array_equal(read(tmp_path, bunched.text()).distances, bunched.distances)


@pytest.mark.parametrize("side", ["UPPER", "LOWER"])
@pytest.mark.parametrize("diagonal", ["", "_DIAG"])
@pytest.mark.parametrize("order", ["ROW", "COL"])
def test_every_triangle_gives_the_same_matrix(tmp_path, side, diagonal, order):
    matrix, cells = tsp.uniform(6, seed=1).distances, itertools.product(range(6), repeat=2)
    cells = cells if order == "ROW" else (cell[::-1] for cell in cells)
    values = [matrix[i, j] for i, j in cells if (i < j if side == "UPPER" else i > j) or (i == j and diagonal)]
    head = (
        f"DIMENSION: 6\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {side}{diagonal}_{order}\nEDGE_WEIGHT_SECTION\n"
    )
    assert np.array_equal(read(tmp_path, head + " ".join(map(str, values))).distances, matrix)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SQUARE.replace("\n", "  \r\n\r\n"),
        SQUARE.lower().replace(":", " :").replace(" 0", "\t0.0e+00"),
        SQUARE.replace("1 0 0\n2 0 3\n", "2 0 3\n1 0 0\n").replace("EOF\n", "").replace("SECTION", "SECTION:"),
    ],
)
def test_a_file_as_people_type_it_is_read(tmp_path, text):
    assert read(tmp_path, text).length([0, 1, 2, 3]) == 14


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("TYPE: TSP", "TYPE: ATSP", "only the symmetric TSP"),
        ("EUC_2D", "XRAY1", "expected one of"),
        ("DIMENSION: 4", "DIMENSION: 4000000000000", "DIMENSION calls for"),
        ("DIMENSION: 4\n", "", "no DIMENSION"),
        ("4 4 0\n", "", "holds 9 numbers"),
        ("4 4 0", "3 4 0", "not numbered"),
        ("4 4 0", "4 4,5 0", "4,5"),
        ("EOF", "FIXED_EDGES_SECTION\n1 2\n-1", "fixed edges"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, SQUARE.replace(old, new))


def test_only_a_whole_tour_has_a_length():
    with pytest.raises(InputError, match="each of the cities 0 to 3 once"):
        tsp.uniform(4, seed=1).length([1, 2, 3, 4])


@needs_data
def test_every_tsplib_file_gives_its_published_lengths():
    rows = table("tsplib/optima.csv")
    assert len(rows) == len(list((FOLDER / "tsplib").glob("*.tsp")))
    for row in rows:
        cities = tsp.read(FOLDER / "tsplib" / f"{row['name']}.tsp")
        assert (cities.name, cities.length(range(len(cities)))) == (row["name"], row["identity_tour_length"])
        if (tour := FOLDER / "tsplib" / f"{row['name']}.opt.tour").exists():
            assert cities.length(tsp.read_tour(tour)) == row["optimum"]
        if len(cities) < 500:
            assert 0.97 * row["optimum"] < held_karp.lower_bound(cities) <= row["optimum"]
            assert row["optimum"] <= acs.solve(cities, tours=10_000).length < 1.2 * row["optimum"]
