"""The Gaussian process, against its textbook formulas."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime

from tunewright.stats.gaussian_process import Kernel, Posterior


@pytest.fixture
def regression():
    rng = np.random.default_rng(1)
    x, blocks = rng.random((60, 3)), np.repeat(np.arange(6), 10)
    y = np.sin(5 * x[:, 0]) + rng.standard_normal(6)[blocks] + 0.1 * rng.standard_normal(60)
    return Kernel(np.array([0, 1, 1]), np.log([0.4, 0.9, 1.2, 0.05]), 0.5), x, y, blocks


def test_the_likelihood_is_the_normal_density_and_its_gradient_is_right(regression):
    kernel, x, y, blocks = regression
    same = (blocks[:, None] == blocks).astype(float)
    r = np.sqrt(5) * np.linalg.norm((x[:, None] - x) / [0.4, 0.9, 0.9], axis=2)
    covariance = 1.2 * (1 + r + r**2 / 3) * np.exp(-r) + 0.5 * same + 0.05 * np.eye(60)
    value, gradient = kernel.surprise(x, y, same)
    assert value + 30 * np.log(2 * np.pi) == pytest.approx(-stats.multivariate_normal(cov=covariance).logpdf(y))
    numeric = approx_fprime(kernel.logs, lambda logs: Kernel(kernel.groups, logs, 0.5).surprise(x, y, same)[0], 1e-6)
    assert gradient == pytest.approx(numeric, abs=1e-3)


def test_with_every_row_an_anchor_the_posterior_is_the_textbook_one(regression):
    kernel, x, y, blocks = regression
    new = np.array([[0.1, 0.5, 0.5], [0.9, 0.2, 0.7]])
    gain = kernel(new, x) @ np.linalg.inv(kernel(x, x) + 0.5 * (blocks[:, None] == blocks) + 0.05 * np.eye(60))
    posterior = Posterior(kernel, x, y, blocks, x)
    assert posterior.mean(new) == pytest.approx(gain @ y, abs=1e-3)
    draws = posterior.draw(x[:2], 20_000, np.random.default_rng(1))
    assert np.std(draws[:, 0] - draws[:, 1]) == pytest.approx(posterior.deviation(x[:1], against=x[1:2])[0], rel=0.03)


def test_fitting_finds_the_column_that_matters(regression):
    kernel, x, y, blocks = regression
    fitted = Kernel.prior(kernel.groups).fit(x, y, blocks)
    assert fitted.lengths[1] > 4 * fitted.lengths[0]
