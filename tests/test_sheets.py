"""Run sheets out and results in."""

import csv
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import FOLDER, needs_data
from support import tunewright
from surfaces import REAL

import tunewright as tw
from tunewright.formats.sheet_files import read_sheet
from tunewright.procedures.results.plain import plain

HEADER = ["run", "block", "time", "rule", "yield"]
ROWS = [
    [run + 1, run // 4 + 1, time, rule, 1200 + 40 * (time - 80.5) + 7.25 * (rule == "swap") + (run * 7 % 5) / 8]
    for run, (time, rule) in enumerate([(80.5, "swap"), (90.5, "swap"), (80.5, "insert"), (90.5, "insert")] * 3)
]


def text(rows=(HEADER, *ROWS), separator=",", cell=str):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([cell(each) for each in row] for row in rows)
    return out.getvalue()


def german(value):
    return f"{value:,}".translate(str.maketrans(".,", ",.")) if isinstance(value, float) else value


def analyse(tmp_path, content, *names, **options):
    path = tmp_path / "results.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return tw.analyse(path, *names, **options)


def effects(analysed):
    (analysis,) = analysed.analyses.values()
    return {frozenset(name.lower() for name in each.term): round(each.size, 9) for each in analysis.effects}


SAVED = {
    "semicolons and decimal commas": text(separator=";", cell=german),
    "semicolons and points": text(separator=";"),
    "tabs in UTF-16": text(separator="\t").encode("utf-16"),
    "a mark and a title in Windows-1252": ("Essai à 80 °C, série 3\r\n\r\n" + text()).encode("cp1252"),
    "UTF-8 with a mark": text().encode("utf-8-sig"),
    "Excel's hint": "sep=;\n" + text(separator=";"),
    "empty rows and columns": text(
        [[], ["", *HEADER, ""], *(each for row in ROWS for each in (["", *row, ""], [""] * 7))]
    ),
    "other case and spaces": text(
        [[f" {name.upper()} " for name in HEADER], [*ROWS[0][:3], "Swap ", ROWS[0][4]], *ROWS[1:]]
    ),
    "thousands": text(cell=lambda each: f"{each:,}" if isinstance(each, float) else each),
    "a total and a remark": text([HEADER, *ROWS, ["Total", 24, 1026, "", 1], ["measured on Monday"]]),
    "a mean in German": text([HEADER, *ROWS, ["Mittelwert", "", "", "", 1400.5]]),
    "an unnamed index and a counter": text([["", "Trial", *HEADER[1:]], *([at, *row] for at, row in enumerate(ROWS))]),
    "a seed for every run": text([[*HEADER, "seed"], *([*row, 977 * row[0]] for row in ROWS)]),
    "the header again": text([HEADER, *ROWS[:4], HEADER, *ROWS[4:]]),
    "columns reversed": text([row[::-1] for row in (HEADER, *ROWS)]),
    "rows reversed": text([HEADER, *ROWS[::-1]]),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("response", [(), "yield"], ids=["found", "named"])
def test_a_sheet_as_people_save_it_gives_the_clean_result(tmp_path, form, response):
    clean = effects(analyse(tmp_path, text()))
    assert clean[frozenset(["time"])] == pytest.approx(400, abs=0.5)
    assert effects(analyse(tmp_path, SAVED[form], response)) == clean


def test_a_workbook_and_a_frame_give_the_clean_result(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in (["Trial 3"], [], HEADER, *ROWS[:-1], list(map(str, ROWS[-1]))):
        sheet.append(row)
    book.save(tmp_path / "results.xlsx")
    clean = analyse(tmp_path, text())
    assert (
        plain(tw.analyse(tmp_path / "results.xlsx"))
        == plain(tw.analyse(pd.DataFrame(ROWS, columns=HEADER)))
        == plain(clean)
    )
    book.copy_worksheet(sheet)
    book.save(tmp_path / "results.xlsx")
    with pytest.raises(tw.InputError, match="choose one with --tab"):
        tw.analyse(tmp_path / "results.xlsx")
    assert tw.analyse(tmp_path / "results.xlsx", tab="data").runs == 12


def changed(column, value):
    rows = [list(row) for row in ROWS]
    rows[4][HEADER.index(column)] = value
    return text([HEADER, *rows])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (changed("yield", "about 7"), "line 6: yield is 'about 7', which is not a plain number"),
        (changed("time", ""), "line 6: time has no value"),
        (changed("time", 905), "line 6: only this run has that value of time"),
        (changed("time", "8O.5"), "line 6: time is '8O.5'"),
        (changed("rule", "swapp"), "line 6: only this run has rule = 'swapp'; did you mean 'swap'"),
        (text().replace("1600.", "1600,"), "more cells than the header"),
        ("a;yield\n1;1.234\n2;2.345\n1;3.456\n2;4.567\n", "'1.234', which is ambiguous"),
        (
            text([["time", "Time", "yield"], *(row[2:] for row in ROWS)]).replace("Time", "time"),
            "two columns are named",
        ),
        (text([HEADER, *([*row[:4], ""] for row in ROWS)]), "yield has no values yet"),
        (text().replace("yield", "yeild"), "no column 'yield'; did you mean 'yeild'"),
        ("", "needs a header row"),
        ("a,yield\n" * 1_300_000, "larger than the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_faulty_sheet_is_refused_with_its_line_and_cause(tmp_path, content, cause):
    with pytest.raises(tw.InputError, match=cause):
        analyse(tmp_path, content, "yield")


def test_a_damaged_or_huge_workbook_is_refused(tmp_path):
    (tmp_path / "a.xlsx").write_text(text())
    with pytest.raises(tw.InputError, match="cannot be read as a workbook"):
        tw.analyse(tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 60_000_000)
    with pytest.raises(tw.InputError, match="unpacked, it is larger"):
        tw.analyse(tmp_path / "a.xlsx")


def test_a_missing_result_is_left_out_and_counted(tmp_path):
    analysed = analyse(tmp_path, changed("yield", "NA"))
    assert analysed.analyses["yield"].left_out == 1
    assert "1 of the runs have no yield" in analysed.steps[1].text


def test_minus_and_plus_are_low_and_high():
    frame = {"A": ["-", "+"] * 4, "B": ["high", "high", "low", "low"] * 2, "y": [5, 15, 1, 11, 5.1, 15.1, 1, 11.2]}
    assert [round(each.size) for each in tw.analyse(frame).analyses["y"].effects[:2]] == [10, 4]


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=6), st.sampled_from([(",", str), (";", german)]))
def test_any_numbers_are_read_as_written(tmp_path_factory, numbers, style):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text(text([["a", "b"], *([each, 0.5] for each in numbers)], *style))
    assert read_sheet(path).numbers("a") == numbers


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_from_a_run_sheet_to_the_optimum(tmp_path, suffix):
    options = [
        "--kind",
        "composite",
        "--axial",
        "rotatable",
        "--centre",
        2,
        "--response",
        "yield",
        "-o",
        f"sheet.{suffix}",
    ]
    tunewright("design", "time=80:90", "temp=170:180", "rule==1+1,-fast", *options, folder=tmp_path)
    sheet = read_sheet(tmp_path / f"sheet.{suffix}")
    assert set(sheet.texts("rule")) == {"=1+1", "-fast"}
    frame = (pd.read_csv if suffix == "csv" else pd.read_excel)(tmp_path / f"sheet.{suffix}")
    assert suffix == "xlsx" or not any(each.startswith(("=", "-")) for each in frame["rule"])
    frame["yield"] = 90 - (frame.time - 86) ** 2 / 9 - (frame.temp - 173) ** 2 / 7 + frame.rule.str.contains("fast")
    frame.to_csv(tmp_path / "results.csv", index=False)
    found = json.loads(tunewright("analyse", "results.csv", "--maximise", "yield", "--json", folder=tmp_path).stdout)
    assert found["optimum"] == {
        "time": pytest.approx(86, abs=0.01),
        "temp": pytest.approx(173, abs=0.01),
        "rule": "-fast",
    }
    assert "highest prediction" in (tmp_path / "results.html").read_text()
    assert "may hold results" in tunewright("design", 3, "-o", f"sheet.{suffix}", folder=tmp_path, code=2).stderr


def test_the_advised_fold_separates_an_alias():
    def results(**options):
        frame = pd.DataFrame(tw.design(6, runs=16, **options).rows)
        noise = (frame.A + 2 * frame.B + 4 * frame.C + 8 * frame.D + 16 * frame.E + 32 * frame.F) ** 3 % 11 / 100
        return tw.analyse(frame.assign(response=5 * frame.C * frame.F + noise))

    first = results()
    assert first.important == []
    assert {"C", "F"} < set(first.undecided)
    advice = next(step.text for step in first.steps if step.title == "Foldover")
    folded = advice.split("levels of ")[1].removesuffix(" swapped.").replace(" and", ",").split(", ")
    assert sorted(results(fold=folded).important) == ["C", "F"]


def test_a_sheet_is_sized_by_power_and_shuffled_by_its_seed():
    sheet = tw.design(5, runs=8, effect=0.5, alpha=0.01)
    assert (len(sheet.rows), sheet.blocks, sheet.resolution) == (8 * 24, 24, 3)
    assert sheet.rows == tw.design(5, runs=8, replicates=24).rows != tw.design(5, runs=8, replicates=24, seed=2).rows


def test_a_sheet_for_a_real_space_holds_only_valid_settings_and_reads_back():
    frame = pd.DataFrame(rows := tw.design(REAL, centre=2).rows)
    assert all(
        REAL.validate({k: v for k, v in row.items() if k in REAL.names and v is not None} | {"only": "one"})
        for row in rows
    )
    frame["response"] = 3 * (frame.rule == "c") + frame.heat.rank() / 100 + frame.run * 7 % 5 / 10
    assert sorted(tw.analyse(frame, factors=REAL).important) == ["heat", "rule"]


@needs_data
@pytest.mark.parametrize(
    ("name", "important", "undecided", "label"),
    [
        ("filtration", ["formaldehyde", "stirring", "temperature"], [], "rate"),
        ("drill", ["flow", "speed"], ["mud"], "log(advance)"),
        ("chemreact", ["temp", "time"], [], "yield"),
        ("moulding_followup", ["C", "E", "H"], [], "shrinkage"),
    ],
)
def test_published_experiments_need_no_options_to_reach_their_known_conclusions(name, important, undecided, label):
    analysed = tw.analyse(FOLDER / "experiments" / f"{name}.csv")
    assert (sorted(analysed.important), analysed.undecided) == (important, undecided)
    assert next(iter(analysed.analyses.values())).label == label


def test_a_count_among_the_results_is_not_taken_for_a_factor():
    frame = pd.DataFrame(ROWS, columns=HEADER).assign(solved=[3, 4, 4, 5, 6, 4, 5, 4, 3, 4, 5, 4])
    with pytest.raises(tw.InputError, match="solved has 4 values, so it may or may not be a factor"):
        tw.analyse(frame)


@pytest.mark.parametrize("options", [{"runs": 8}, {"kind": "plackett-burman", "runs": 12}, {"runs": 8, "centre": 1}])
def test_a_huge_effect_survives_a_missing_result(options):
    frame = pd.DataFrame(tw.design(7, **options).rows)
    frame["response"] = (50 + 20 * frame.G + frame.run * 7 % 5 / 4).mask(frame.run == 1)
    assert tw.analyse(frame, factors=list("ABCDEFG")).important == ["G"]


def test_a_narrow_range_keeps_its_centre():
    assert {row["f"] for row in tw.design({"f": (1e6, 1e6 + 4)}, kind="composite").rows} == {1e6, 1e6 + 2, 1e6 + 4}


def test_an_optimum_keeps_to_the_space():
    space = tw.Space({"n": tw.Integer(1, 9), "a": tw.Real(0, 1), "b": tw.Real(0, 1)}, forbid=["a + b > 1.5"])
    frame = pd.DataFrame(tw.design(space, kind="composite").rows)
    optimum = tw.analyse(frame.assign(response=(frame.n - 3.4) ** 2 - 2 * frame.a - frame.b), factors=space).optimum
    assert optimum == pytest.approx({"n": 3, "a": 1, "b": 0.5}, abs=0.01)
