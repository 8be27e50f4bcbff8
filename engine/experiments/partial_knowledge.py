"""The minimax estimator of Michaeli and Eldar on models so small that the true E[X|Y] is known."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bayeslens.engine.experiments.description import SEED, Experiment, Panel, Row, Series
from bayeslens.engine.faces.regression.minimax import fit_minimax
from bayeslens.engine.jobs import in_stages, parallel_map, silent
from bayeslens.engine.options import Option

# Draws (x, y, z, E[X | Y = y]).
Model = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]

_TEST_COUNT = 1000
_FEWEST_EXAMPLES = 10


def _through_instrument(noise: float, unexplained: float) -> Model:
    """X = sin 2Z + unexplained·U and Y = Z + noise·V, so X and Y are independent given Z."""

    def draw(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        z, u, v = rng.standard_normal((3, count))
        y, gain = z + noise * v, 1 / (1 + noise**2)
        return np.sin(2 * z) + unexplained * u, y, z, np.sin(2 * gain * y) * math.exp(-2 * (1 - gain))

    return draw


def _past_instrument(noise: float, correlation: float) -> Model:
    """Y = X + noise·V, while Z is only correlated with X. Here E[E[X|Z]|Y] = correlation² · E[X|Y]."""

    def draw(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        x, u, v = rng.standard_normal((3, count))
        y = x + noise * v
        return x, y, correlation * x + math.sqrt(1 - correlation**2) * u, y / (1 + noise**2)

    return draw


def _regret(model: Model, examples: int, trials: int, rng: np.random.Generator) -> float:
    """E[(X̂ − E[X|Y])²] for the estimator learned from two unpaired sets."""

    def trial(rng: np.random.Generator) -> float:
        (x, _, z_of_x, _), (_, y, z_of_y, _) = model(examples, rng), model(examples, rng)
        _, new, _, best = model(_TEST_COUNT, rng)
        return np.mean((fit_minimax(x, z_of_x, y, z_of_y).estimate(new).ravel() - best) ** 2)

    with silent():
        return float(np.mean(parallel_map(trial, rng.spawn(trials))))


def _convergence(examples: int, noise: float, trials: int, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    models = {
        "function": _through_instrument(noise, 0),
        "markov": _through_instrument(noise, 1),
        "neither": _past_instrument(noise, 0.7),
    }
    for count, step in in_stages(
        np.unique(np.geomspace(_FEWEST_EXAMPLES, examples, 7).round().astype(int)).tolist()
    ):
        with step:
            row = {"examples": count} | {
                name: _regret(model, count, trials, rng) for name, model in models.items()
            }
        yield row


def _weakening(examples: int, noise: float, trials: int, seed: int) -> Iterator[Row]:
    rng, explained = np.random.default_rng(seed), 1 / (1 + noise**2)
    for correlation, step in in_stages(np.linspace(1, 0, 11).round(1).tolist()):
        with step:
            learned = _regret(_past_instrument(noise, correlation), examples, trials, rng)
        yield {
            "correlation": correlation,
            "learned": learned,
            "theory": (1 - correlation**2) ** 2 * explained,
            "mean": explained,
        }


_EXAMPLES = Option(
    "examples",
    "Examples in each set",
    300,
    "The sets of (x, z) and of (y, z) share no example.",
    (_FEWEST_EXAMPLES, 3000),
    ours=True,
)
_SHARED = (
    Option(
        "noise",
        "Measurement noise",
        0.4,
        "The noise in Y, where the signal's spread is 1.",
        (0, 10),
        ours=True,
    ),
    Option(
        "trials", "Trials", 4, "How many fresh pairs of sets each point averages over.", (1, 50), ours=True
    ),
    SEED,
)
_REGRET_LABEL = "Regret: squared distance from the true E[X|Y]"

EXPERIMENTS = (
    Experiment(
        "convergence",
        "Partial knowledge: best cases",
        "Without one pair (x, y), the minimax estimator converges to the true E[X|Y] when X is a function of the "
        "instrument Z, or when X and Y are independent given Z. In a model that is neither, its regret levels off.",
        (replace(_EXAMPLES, label="Most examples", default=700), *_SHARED),
        (
            Panel(
                "examples",
                "Examples in each set",
                _REGRET_LABEL,
                (
                    Series("function", "X is a function of Z", 0),
                    Series("markov", "X and Y independent given Z", 2),
                    Series("neither", "Neither", 3),
                ),
                log_x=True,
                log_y=True,
            ),
        ),
        _convergence,
    ),
    Experiment(
        "regret",
        "Partial knowledge: a weak instrument",
        "With an instrument that tracks the signal perfectly, at the right, nothing is lost. As it weakens the regret "
        "grows as theory says, until the estimator can do no better than the mean of X.",
        (_EXAMPLES, *_SHARED),
        (
            Panel(
                "correlation",
                "Correlation of the instrument Z with the signal X",
                _REGRET_LABEL,
                (
                    Series("learned", "Minimax, learned from examples", 0, "rings"),
                    Series("theory", "Minimax, in theory", 0),
                    Series("mean", "Always the mean of X", 5, "dashed"),
                ),
            ),
        ),
        _weakening,
    ),
)
