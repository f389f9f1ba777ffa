"""The report, as a file and in a real browser."""

import csv
import math
import os
import re
import shutil
from xml.etree import ElementTree

import pytest
from IPython.core.formatters import DisplayFormatter
from surfaces import cube, noisy, quadratic

import tunewright as tw
from tunewright.report.document import Table
from tunewright.report.tables import to_latex

NASTY = "=<script>alert(1)</script> $\\x{ & 温度"
FIGURES = [
    "Half-normal plot", "Pareto chart", "Main effects", "Interactions", "Response by block", "Response by factor",
    "Response against response", "Normal plot of residuals", "Residuals against prediction",
    "Residuals against run order", "Predicted against actual", "Leverage", "Cook's distance", "Box-Cox", "Contours",
    "Response surface", "Perturbation", "Validation", "Tuning progress", "Paired differences in cost",
    "Where runs failed",
]  # fmt: skip


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """Every verb, on a study whose names are hostile and whose target sometimes fails."""

    def target(config, instance, seed):
        if config["x2"] > 0.9 and config[NASTY] == "</svg>":
            raise RuntimeError(NASTY)
        cost = noisy(quadratic, 0.2)(config, int(instance.partition("<")[0]), seed) + (config[NASTY] == "-plain")
        return {"cost": cost, "effort": math.exp(config["x1"]) * cost}

    folder = tmp_path_factory.mktemp("report")
    space = tw.Space({**cube(3).parameters, NASTY: tw.Choice(["-plain", "</svg>", "c"])})
    study = tw.Study(target, space, [f"{number}<b>" for number in range(20)], store=folder / "study.db")
    study.screen(effect=1)
    study.compare({"old": {}, NASTY: {"x0": 0.4}, "far": {"x0": -1}})
    study.tune(300)
    study.model(effect=1, second_look=False)
    return study.report(export=folder / "paper")


@pytest.fixture
def browser():
    from selenium import webdriver

    if not (chromium := shutil.which("chromium")) or not (driver := shutil.which("chromedriver")):
        pytest.skip("Chromium and its driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync", "dev-shm-usage"]
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for flag in ["--headless", "--no-first-run", *(f"--disable-{each}" for each in quiet), *as_root]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.mark.xdist_group("report")
def test_in_a_browser_it_is_whole_offline_inert_and_fits_a_phone(page, browser):
    browser.get(page.as_uri())

    def ask(script):
        return browser.execute_script(f"const all = s => [...document.querySelectorAll(s)]; return {script}")

    answer = ask("all('#answer p').map(p => p.textContent)")
    assert len(answer) == 3
    assert "the tuned setting is better than the baseline" in answer[1]
    assert ask("all('h2').map(h => h.textContent)") == [
        "Modelling",
        "Tuning",
        "Comparison",
        "Screening",
        "Failures",
        "Methods",
        "Store",
    ]
    assert ask("all('script, img, iframe').length + performance.getEntriesByType('resource').length") == 0
    assert NASTY in ask("all('td').map(cell => cell.textContent)")
    assert set(FIGURES) <= set(ask("all('[role=img]').map(each => each.ariaLabel)"))
    assert ask("all('nav a, use').filter(a => !document.querySelector(a.href.baseVal ?? a.hash)).length") == 0
    ask("all('details').forEach(each => each.open = true)")
    for width in (1280, 360):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        assert ask("document.documentElement.scrollWidth") <= width
        assert min(ask("all('svg').map(each => each.getBoundingClientRect().height)")) > 100
    assert browser.get_log("browser") == []


@pytest.mark.xdist_group("report")
def test_every_figure_and_table_is_exported_in_both_forms(page):
    html, files = page.read_text(encoding="utf-8"), list((page.parent / "paper").iterdir())
    by_kind = {kind: [each for each in files if each.suffix == kind] for kind in (".svg", ".pdf", ".csv", ".tex")}
    assert list(map(len, by_kind.values())) == [html.count("<svg")] * 2 + [html.count("<table")] * 2
    assert all(ElementTree.parse(each).getroot().tag.endswith("svg") for each in by_kind[".svg"])
    assert all(each.read_bytes().startswith(b"%PDF") for each in by_kind[".pdf"])
    with (page.parent / "paper" / "screening-parameters.csv").open(encoding="utf-8") as file:
        rows = {row["parameter"]: row for row in csv.DictReader(file)}
    assert float(rows["x1"]["main effect"]) == pytest.approx(2 * (3.6 - 0.8), rel=0.2)
    assert f"'{NASTY}" in rows
    assert not re.search(r"https?:|\bnan\b|<script", html)


def test_latex_keeps_text_as_text():
    table = Table("", ["a_b", "50%"], [["\\input{x} #1", -1.5], ["[x]^2", 12.25]])
    assert to_latex(table).splitlines()[2:6] == [
        r"a\_b & 50\% \\",
        r"\midrule",
        r"\textbackslash{}input\{x\} \#1 & $-$1.5 \\",
        r"{[}x{]}\textasciicircum{}2 & 12.2 \\",
    ]


@pytest.mark.parametrize(
    "ask",
    [
        lambda study: None,
        lambda study: study.tune(1, confirm=0),
        lambda study: study.tune(30),
        lambda study: study.compare({"a": {}, "b": {"x0": 1}}, 2),
        lambda study: study.screen(budget=1),
        lambda study: study.screen(budget=5),
        lambda study: study.model(40),
    ],
)
@pytest.mark.parametrize("target", [lambda *_: 0.0, noisy(lambda c: c["x0"])], ids=["flat", "sloping"])
def test_the_least_of_studies_still_has_a_report(tmp_path, ask, target):
    study = tw.Study(target, cube(1), [0], folder=tmp_path)
    ask(study)
    html = study.report().read_text(encoding="utf-8")
    assert html.partition("</header>")[0].count("<p>") == 3
    assert not re.search(r"\bnan\b", html)


def test_each_verb_leaves_a_report_but_never_in_place_of_another_page(project):
    project.create()
    project.write("study.html", "my notes")
    assert "study-report.html" in project.run("tune").stderr
    project.solver("cost += 1")
    calls, page = project.calls(), project.json("report")["report"]
    assert (project.calls(), (project.folder / "study.html").read_text()) == (calls, "my notes")
    assert "about an earlier version" in (project.folder / page).read_text(encoding="utf-8")
    assert "being read" in project.run("report", "--output", project.store, code=2).stderr


def test_a_notebook_shows_a_result_as_the_terminal_does():
    study = tw.Study(noisy(lambda c: c["x0"], 0.05), cube(2), range(20))
    for result in (tuned := study.tune(40), tuned.verdict, study.importance(), study.screen(budget=40), tw.design(3)):
        shown, _ = DisplayFormatter().format(result)
        assert shown == {"text/plain": str(result)}
        assert str(result) != repr(result)
    assert "At an end of its range: x0" in str(tuned)


@pytest.mark.parametrize("instances", [6, 400])
def test_the_progress_of_a_search_is_not_that_of_its_instances(instances, tmp_path):
    study = tw.Study(lambda c, instance, seed: 3.0 ** (instance % 6) * (2 + c["x0"]), cube(1), range(instances))
    study.tune(300, confirm=0)
    page = study.report(tmp_path / "page.html").read_text(encoding="utf-8")
    found = re.findall(r"went from ([\d.]+) to ([\d.]+\d|\d)", page)
    assert [(float(first) > 130, 95 < float(last) < 105) for first, last in found] == [(True, True)] * (instances == 6)
