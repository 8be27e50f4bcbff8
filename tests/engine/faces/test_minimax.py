import math

import numpy as np
import pytest

from bayeslens.engine import BayesLensError, fit_minimax
from bayeslens.engine.faces.regression import kernel as regression
from bayeslens.engine.faces.regression.kernel import bandwidth_curve, compact, ridge_errors, squared_distances


def gaussian(a, b, bandwidth):
    return math.exp(-sum((p - q) ** 2 for p, q in zip(a, b, strict=True)) / (2 * bandwidth**2))


def equation_15(y, xs, zxs, ys, zys, h_z, h_y):
    numerator, denominator = 0.0, 0.0
    for y_j, z_j in zip(ys, zys, strict=True):
        inner, total = 0.0, 0.0
        for x_i, z_i in zip(xs, zxs, strict=True):
            inner = inner + x_i * gaussian(z_j, z_i, h_z)
            total += gaussian(z_j, z_i, h_z)
        numerator = numerator + inner / total * gaussian(y, y_j, h_y)
        denominator += gaussian(y, y_j, h_y)
    return numerator / denominator


@pytest.fixture
def sets(rng):
    return [rng.normal(size=shape) for shape in ((9, 5), (9, 2), (7, 3), (7, 2))]


def test_it_equals_equation_15_written_as_loops(sets, rng):
    queries = rng.normal(size=(4, 3))
    fitted = fit_minimax(*sets, instrument_bandwidth=0.7, measurement_bandwidth=1.3)
    for estimator, bandwidths in ((fitted, (0.7, 1.3)), (fitted.with_bandwidths(2.0, 0.5), (2.0, 0.5))):
        expected = [equation_15(y, *sets, *bandwidths) for y in queries]
        np.testing.assert_allclose(estimator.estimate(queries), expected, atol=1e-12)


def test_tiny_bandwidths_give_the_nearest_neighbours_and_no_underflow(sets):
    x, z_of_x, y, z_of_y = sets
    estimator = fit_minimax(*sets, instrument_bandwidth=1e-9, measurement_bandwidth=1e-9)
    nearest = np.linalg.norm(z_of_y[:, None] - z_of_x, axis=2).argmin(axis=1)
    np.testing.assert_allclose(estimator.estimate(y + 1e-3), x[nearest])


def test_it_approaches_the_conditional_mean_when_the_signal_is_a_function_of_the_instrument(rng):
    z_of_x, z_of_y = rng.normal(size=(2, 500))
    estimator = fit_minimax(3 * z_of_x, z_of_x, z_of_y + rng.normal(size=500), z_of_y)
    y = np.linspace(-1.5, 1.5, 7)
    assert np.abs(estimator.estimate(y)[:, 0] - 1.5 * y).max() < 0.6


def test_the_bandwidth_curve_equals_refitting_without_each_person(rng):
    z, x, people = rng.normal(size=(12, 2)), rng.normal(size=(12, 30)), np.arange(12) // 3
    curve = bandwidth_curve(squared_distances(z, z), compact(x), people)
    for bandwidth, error in zip(curve.bandwidths[10::7], curve.errors[10::7], strict=True):
        weights = np.array([[gaussian(a, b, bandwidth) for b in z] for a in z]) * (people[:, None] != people)
        assert error == pytest.approx(np.mean((weights @ x / weights.sum(axis=1)[:, None] - x) ** 2))


def test_the_ridge_errors_equal_refitting_without_each_person(rng):
    z, x, people = (
        rng.normal(size=(11, 2)),
        rng.normal(size=(11, 4)),
        np.array([0, 0, 1, 2, 2, 2, 3, 1, 4, 5, 5]),
    )
    kernel = np.array([[gaussian(a, b, 1.5) for b in z] for a in z])
    errors = ridge_errors(squared_distances(z, z), compact(x), people, 1.5)
    for penalty, error in zip(regression.RIDGE_PENALTIES, errors, strict=True):
        predicted = np.empty_like(x)
        for person in set(people):
            out, kept = people == person, people != person
            ones = np.ones((kept.sum(), 1))
            bordered = np.block([[kernel[kept][:, kept] + penalty * np.eye(kept.sum()), ones], [ones.T, 0]])
            solution = np.linalg.solve(bordered, np.vstack([x[kept], np.zeros(4)]))
            predicted[out] = kernel[out][:, kept] @ solution[:-1] + solution[-1]
        assert error == pytest.approx(np.mean((predicted - x) ** 2), rel=0.01)


def test_leaving_out_people_does_not_reward_recognising_their_other_photos(rng):
    z, x = (np.repeat(rng.normal(size=(20, width)), 2, axis=0) for width in (3, 50))
    z += rng.normal(0, 0.01, z.shape)
    by_image = fit_minimax(x, z, x, z)
    by_person = fit_minimax(x, z, x, z, signal_groups=np.arange(40) // 2)
    assert by_person.instrument_bandwidth > 5 * by_image.instrument_bandwidth


@pytest.mark.parametrize(
    "options", [{"instrument_bandwidth": 0}, {"measurement_bandwidth": np.nan}, {"signal_groups": [1] * 9}]
)
def test_bad_options_are_refused(sets, options):
    with pytest.raises(BayesLensError):
        fit_minimax(*sets, **options)
