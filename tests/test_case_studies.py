"""The solvers of the design studies, against brute force, checkers of their own, and published answers."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import FOLDER, needs_data, table
from tournaments import MOVES

from tunewright import InputError
from tunewright.solvers import ant_solver, moais, nk, rais, tournament_moves, ttp
from tunewright.solvers.multi_objective import VARIABLES, Problem

# Two teams go once round the ring, and two make three trips of one game.
FOUR = [[2, 3, 4, -2, -3, -4], [-1, -4, -3, 1, 4, 3], [4, -1, 2, -4, 1, -2], [-3, 2, -1, 3, -2, 1]]


def is_round_robin(schedule):
    teams = len(schedule)
    return all(
        sorted(game for game in row if game)
        == [game for game in range(-teams, teams + 1) if abs(game) not in (0, team)]
        and all(schedule[abs(game) - 1][slot] == -team * np.sign(game) for slot, game in enumerate(row) if game)
        for team, row in enumerate(schedule.tolist(), 1)
    )


def test_the_checker_counts_distance_and_each_kind_of_violation():
    league, schedule = ttp.circular(4), np.array(FOUR)
    assert (league.distance(schedule), league.violations(schedule)) == (4 + 4 + 8 + 8, 0)
    resting = np.insert(schedule, 4, 0, axis=1)  # A bye neither ends a trip nor sends a team home.
    assert ttp.circular(4, byes=1).distance(resting) == league.distance(schedule)
    assert ttp.circular(4, byes=1).violations(np.insert(schedule[:, [0, 3, 1, 2, 4, 5]], 1, 0, axis=1)) == 4
    assert league.violations(np.where(schedule == 4, -4, schedule)) > 0
    start = rais.solve(ttp.circular(6), evaluations=0).schedule
    hosts_first = np.argsort(start[0] < 0, kind="stable")
    assert ttp.circular(6).violations(start[:, hosts_first]) >= 4


@given(st.sampled_from([4, 6, 10]), st.integers(0, 3), st.integers(0, 10**6))
def test_every_move_keeps_a_double_round_robin_and_names_the_teams_that_it_changed(teams, byes, seed):
    rng = np.random.default_rng(seed)
    schedule = rais.solve(ttp.circular(teams, byes=byes), seed=seed, evaluations=0).schedule.astype(np.int32)
    for kind in rng.integers(7, size=30):
        before = schedule.copy()
        touched = tournament_moves.move(kind, schedule, np.empty(99, np.int64), rng)
        assert is_round_robin(schedule)
        assert all(touched >> team & 1 for team in np.flatnonzero((schedule != before).any(axis=1)))


@given(st.sampled_from([4, 6, 12, 20]), st.integers(0, 3), st.sets(st.sampled_from(MOVES)), st.integers(1, 9))
def test_whatever_is_switched_off_the_schedule_passes_the_checker(teams, byes, off, population):
    league, options = ttp.scattered(teams, byes=byes), dict.fromkeys(off, False)
    found = rais.solve(league, evaluations=2_000, population=population, r_rate=0.4, **options)
    assert (league.violations(found.schedule), league.distance(found.schedule)) == (0, found.distance)
    assert (
        found.distance == rais.solve(league, evaluations=2_000, population=population, r_rate=0.4, **options).distance
    )


def test_rais_finds_the_optimum_of_four_teams():
    league, pairings = ttp.scattered(4, seed=3), [((1, 2), (3, 4)), ((1, 3), (2, 4)), ((1, 4), (2, 3))]
    costs = []
    for order, venues in itertools.product(set(itertools.permutations([0, 1, 2] * 2)), range(64)):
        schedule = np.zeros((4, 6), dtype=int)
        for slot, pairing in enumerate(order):
            for at, (a, b) in enumerate(pairings[pairing]):
                side = 1 if (venues >> 2 * pairing + at & 1) == (pairing in order[:slot]) else -1
                schedule[a - 1, slot], schedule[b - 1, slot] = side * b, -side * a
        costs += [] if league.violations(schedule) else [league.distance(schedule)]
    assert rais.solve(league, evaluations=100_000).distance == min(costs)


@needs_data
def test_every_published_schedule_has_its_published_distance():
    for row in table("ttp/schedules/index.csv"):
        schedule = np.loadtxt(FOLDER / "ttp" / "schedules" / f"{row['schedule']}.txt", dtype=int)
        plain = ttp.read(FOLDER / "ttp" / f"{row['instance']}.txt", byes=int(row["K"]))
        for league in (plain, ttp.read(FOLDER / "ttp" / "robinx" / f"{row['schedule']}.xml")):
            assert (league.distance(schedule), league.violations(schedule)) == (row["distance"], 0)


@needs_data
@pytest.mark.parametrize(("name", "byes", "optimum"), [("NL4", 1, 8160), ("NL4_K1", 3, 8044), ("NL6", 2, 22557)])
def test_rais_reaches_proven_optima(name, byes, optimum):
    league = ttp.read(FOLDER / "ttp" / "robinx" / f"{name}.xml", byes=byes)
    evaluations = 100_000 if len(league) == 4 else 6_000_000  # On six teams, about one such run in three succeeds.
    assert any(rais.solve(league, seed=seed, evaluations=evaluations).distance == optimum for seed in range(20))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 1\n1 0 2", "square matrix"),
        ("0 1 1\n1 0 1\n1 1 0", "even number"),
        ("0 x\n1 0", "'x'"),
        ("<Instance><Teams><team/><team/></Teams></Instance>", "no distance for the teams"),
        ("<!DOCTYPE a><a/>", "DOCTYPE"),
        ("<Instance>", "no element found"),
    ],
)
def test_a_faulty_league_is_refused(tmp_path, text, cause):
    (tmp_path / "league").write_text(text)
    with pytest.raises(InputError, match=cause):
        ttp.read(tmp_path / "league")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("repair", [False, True])
def test_ant_solver_finds_the_fewest_violations(seed, repair):
    problem = ant_solver.random_problem(6, 3, 0.9, 0.5, seed=seed)
    fewest = min(problem.violations(list(values)) for values in itertools.product(range(3), repeat=6))
    found = ant_solver.solve(problem, seed=seed, beta=3, repair=repair)
    assert found.violations == fewest
    assert (found.evaluations == 1_000) == (fewest > 0)


def test_a_neutral_dummy_changes_nothing_and_a_wasteful_one_does_harm():
    problem = ant_solver.random_problem(30, 6, 0.3, seed=1)

    def results(**options):
        return [ant_solver.solve(problem, seed=seed, evaluations=60, **options).violations for seed in range(30)]

    assert results(dummy=0.9, wasteful=False) == results()
    assert np.mean(results(dummy=0.9)) > np.mean(results()) + 0.5


@pytest.mark.parametrize("k", [0, 2, 5])
@pytest.mark.parametrize("options", [{}, {"climb": False, "uniform": 0, "one_point": 0.5, "two_point": 0.5}])
def test_the_genetic_algorithm_finds_the_optimum_of_a_small_landscape(k, options):
    landscape = nk.random_landscape(10, k, seed=k)
    best = max(landscape.fitness(bits) for bits in itertools.product((0, 1), repeat=10))
    assert nk.solve(landscape, **options).fitness == best


@pytest.mark.parametrize("name", VARIABLES)
def test_each_test_problem_has_its_known_front(name):
    problem, count = Problem(name), 1 if name.startswith("zdt") else 2
    x = np.random.default_rng(1).random((50, problem.variables))
    x[:, count:] = 0.5 if name in ("zdt4", "dtlz1", "dtlz2", "dtlz4") else 0
    f = problem(x).T
    gap = {
        "zdt1": lambda: f[1] - 1 + f[0] ** 0.5,
        "zdt2": lambda: f[1] - 1 + f[0] ** 2,
        "zdt3": lambda: f[1] - 1 + f[0] ** 0.5 + f[0] * np.sin(10 * np.pi * f[0]),
        "dtlz1": lambda: f.sum(axis=0) - 0.5,
        "dtlz2": lambda: (f**2).sum(axis=0) - 1,
        "dtlz7": lambda: f[2] - 6 + (f[:2] * (1 + np.sin(3 * np.pi * f[:2]))).sum(axis=0),
    }[{"zdt4": "zdt1", "zdt6": "zdt2", "dtlz4": "dtlz2"}.get(name, name)]()
    assert np.abs(gap).max() < 1e-9


@pytest.mark.parametrize(("name", "whole"), [("zdt1", 2 / 3), ("zdt2", 1 / 3), ("dtlz2", 1 - np.pi / 6)])
def test_moais_comes_close_to_the_true_hypervolume(name, whole):
    found = moais.solve(Problem(name, 4), generations=200, population=100)
    assert 0.85 * whole < found.hypervolume(np.ones(found.front.shape[1])) < whole
    assert np.array_equal(Problem(name, 4)(found.x), found.front)


def test_moais_survives_a_hypervolume_contribution_that_rounds_below_zero():
    options = {"cloned": 1.0, "local": False, "mutated": 1.76099, "wide_step": 10.0}
    found = moais.solve(Problem("dtlz4", 12), seed=652650729, generations=60, **options)
    assert found.hypervolume(np.full(3, 1.5)) > 0
