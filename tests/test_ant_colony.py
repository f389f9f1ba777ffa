"""TSPLIB files, and Ant Colony System against a plain implementation of its definition."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tunewright import InputError
from tunewright.solvers import acs, held_karp, tsp


def shortest(cities):
    return min(cities.length([0, *rest]) for rest in itertools.permutations(range(1, len(cities))))


def plain_acs(cities, seed, ants, candidates, q0, alpha, beta, rho_local, rho_global, deposit, start, tours):
    """A full pheromone matrix and a full roulette."""
    rng, size, distances = np.random.default_rng(seed), len(cities), cities.distances
    tour = [rng.integers(size)]
    while len(tour) < size:
        tour.append(next(city for city in cities.neighbours[tour[-1]] if city not in tour))
    first = 1 / (size * cities.length(tour))
    pheromone, closeness, best = np.full((size, size), first), (distances + 0.1) ** -beta, (np.inf, None)
    for _ in range(tours // ants):
        starts = rng.integers(size, size=ants)
        routes, free = [[city if start == "scattered" else starts[0]] for city in starts], np.ones((ants, size), bool)
        for step, ant in itertools.product(range(1, size + 1), range(ants)):
            here, there = routes[ant][-1], routes[ant][0]
            free[ant, here] = False
            if step < size:
                near = cities.neighbours[here]
                listed = near[:candidates][free[ant, near[:candidates]]]
                options = listed if len(listed) else near[free[ant, near]]
                weights = pheromone[here, options] ** alpha * closeness[here, options]
                spin = len(listed) and rng.random() >= q0
                there = options[
                    np.searchsorted(weights.cumsum(), rng.random() * weights.sum()) if spin else weights.argmax()
                ]
                routes[ant].append(there)
            pheromone[here, there] = pheromone[there, here] = (1 - rho_local) * pheromone[
                here, there
            ] + rho_local * first
        best = min(best, *((cities.length(route), route) for route in routes), key=lambda each: each[0])
        edges = best[1], np.roll(best[1], 1)
        pheromone[edges] = pheromone[edges[::-1]] = (1 - rho_global) * pheromone[edges] + rho_global * deposit / best[0]
    return best[0]


@pytest.mark.parametrize(
    "settings",
    [
        (3, 5, 0.5, 1.0, 2.0, 0.1, 0.1, 1.0, "scattered"),
        (3, 59, 0.0, 0.5, 0.5, 0.9, 0.3, 20.0, "together"),
        (2, 45, 0.1, 2.0, 1.5, 0.5, 0.1, 1.0, "scattered"),
    ],
)
def test_results_are_distributed_as_those_of_the_plain_algorithm(settings):
    names = "ants", "candidates", "q0", "alpha", "beta", "rho_local", "rho_global", "deposit", "start"
    cities, options = tsp.clustered(60, seed=1), dict(zip(names, settings, strict=True), tours=12)
    ours = [acs.solve(cities, seed=seed, **options).length for seed in range(1500)]
    theirs = [plain_acs(cities, seed, **options) for seed in range(250)]
    assert stats.ks_2samp(ours, theirs).pvalue > 0.005
    assert stats.ttest_ind(ours, theirs).pvalue > 0.005


@pytest.mark.parametrize("beta", [0.0, 1.0, 3.0])
def test_the_roulette_by_rejection_picks_each_rank_in_proportion_to_its_weight(beta):
    cities = tsp.uniform(150, seed=2)
    counts, expected = np.zeros(149), np.zeros(149)
    for seed in range(2500, 5000):
        tour = acs.solve(cities, seed=seed, candidates=120, q0=0, beta=beta, tours=1).tour
        for step in (0, 70, 130):
            near = cities.neighbours[tour[step]]
            weights = (cities.distances[tour[step], near] + 0.1) ** -beta * ~np.isin(near, tour[:step])
            weights[120:] = 0
            counts[near == tour[step + 1]] += 1
            expected += weights / weights.sum()
    assert not counts[120:].any()
    assert stats.chisquare(*(each[:120].reshape(24, 5).sum(axis=1) for each in (counts, expected))).pvalue > 0.005


@given(st.integers(3, 8), st.integers(0, 999), st.integers(1, 9))
def test_tiny_instances_are_solved_to_the_optimum_which_the_bound_never_passes(size, seed, ants):
    cities = tsp.uniform(size, seed=seed) if size < 8 else tsp.Cities("ties", np.array([[0, 0], [0, 1]] * 3, float))
    found = acs.solve(cities, seed=seed, ants=ants, q0=0.2, alpha=0.3, beta=1, tours=3001)
    assert held_karp.lower_bound(cities) <= shortest(cities) == found.length == cities.length(found.tour)
    assert found.tours == 3001


def test_a_run_repeats_and_stops_on_stagnation():
    cities = tsp.uniform(80, seed=1)
    found = acs.solve(cities, seed=5, stagnation=7)
    assert found == acs.solve(cities, seed=5, stagnation=7) != acs.solve(cities, seed=6, stagnation=7)
    assert found.tours == 10 * found.iterations
    last_gain = 10 * (found.iterations - 7)
    assert acs.solve(cities, seed=5, tours=last_gain - 10).length > acs.solve(cities, seed=5, tours=last_gain).length
    assert acs.solve(cities, seed=5, tours=last_gain).length == found.length


@pytest.mark.parametrize(
    "options", [{"ants": 0}, {"q0": 1.5}, {"beta": float("nan")}, {"tours": 2.5}, {"start": "here"}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        acs.solve(tsp.uniform(5, seed=1), **options)
