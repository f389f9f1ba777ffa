import gc
import math
import random

import pytest
from support import LINE, bowl

import tunewright as tw


def answer(tuning, run):
    tuning.tell(run, bowl(run.config, run.instance, run.seed))


@pytest.mark.parametrize("tuner", ["auto", "irace"])
def test_results_told_in_any_order_give_the_answer_of_tune(tuner):
    tuning, rng, out = tw.AskTell(LINE, range(20), budget=80, tuner=tuner), random.Random(1), []
    while not tuning.done:
        out += list(tuning)
        answer(tuning, out.pop(rng.randrange(len(out))))
    assert tuning.result == tw.Study(bowl, LINE, range(20)).tune(80, tuner=tuner)
    assert (tuning.ask(), tuning.result.verdict.outcome) == (None, "better")


def test_it_carries_on_from_a_store_and_takes_results_that_an_earlier_one_asked_for(tmp_path):
    def begin(**options):
        return tw.AskTell(LINE, range(20), budget=40, store=tmp_path / "runs.db", **options)

    out = []
    while True:
        with begin() as tuning:
            for run in out:
                answer(tuning, run)
            if not (out := list(tuning)):
                break
    assert tuning.result == tw.Study(bowl, LINE, range(20)).tune(40)
    assert tuning.study.report().exists()
    assert not begin(version="2").done


def test_one_that_is_dropped_frees_its_store(tmp_path):
    tw.AskTell(LINE, budget=9, store=tmp_path / "runs.db").ask()
    gc.collect()
    assert tw.AskTell(LINE, budget=9, store=tmp_path / "runs.db").ask()


def test_failures_and_mistakes():
    tuning = tw.AskTell(LINE, budget=5, confirm=0)
    first, second, *rest = tuning
    with pytest.raises(tw.InputError, match="not done"):
        tuning.result  # noqa: B018
    with pytest.raises(tw.InputError, match="call fail"):
        tuning.tell(first, None)
    with pytest.raises(tw.InputError, match="seconds = nan"):
        tuning.tell(first, 1, seconds=math.nan)
    tuning.fail(first, "no licence")
    tuning.tell(second, math.nan)
    with pytest.raises(tw.InputError, match="told already"):
        tuning.tell(first, 1)
    for run in rest:
        tuning.tell(run, {"cost": run.config["x"]})
    assert (tuning.result.failures, tuning.study.runs()[0]["reason"]) == (2, "no licence")
    with pytest.raises(tw.InputError, match="ask and tell"):
        tuning.study.tune(9)


def test_an_error_of_the_tuning_reaches_the_caller():
    with pytest.raises(tw.InputError, match="no budget"):
        tw.AskTell(LINE)
    tuning = tw.AskTell(LINE, budget=50)
    with pytest.raises(tw.TargetError, match="all failed"):
        list(map(tuning.fail, tuning))


def test_caps_come_with_the_requests():
    tuning = tw.AskTell(LINE, range(9), budget=60, responses={"time": tw.Response(par=10)}, cutoff=99, capping=True)
    for run in tuning:
        tuning.tell(run, min(bowl(run.config, run.instance, run.seed), run.cutoff))
    assert (tuning.result.capped > 10, tuning.result.verdict.outcome) == (True, "better")
