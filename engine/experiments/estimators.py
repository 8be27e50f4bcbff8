"""The estimators on signals whose prior they know: the first figures of Protter, Yavneh and Elad."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.experiments.description import SEED, Experiment, Panel, Row, Series
from bayeslens.engine.experiments.signals import (
    ATOMS,
    MAP,
    MMSE,
    RANDOM_OMP,
    RUNS,
    SIGNALS,
    SIZE,
    STD,
    Signals,
    require_support_fits,
    unequal_prior,
)
from bayeslens.engine.jobs import in_stages, silent
from bayeslens.engine.options import Option
from bayeslens.engine.sparse.estimators import estimate, oracle, posterior
from bayeslens.engine.sparse.model import NoisyModel
from bayeslens.engine.sparse.prior import SparsePrior
from bayeslens.engine.sparse.references import check_exhaustive, exhaustive_mmse

_MAX_DRAWS = 10**11
_ERROR_LABEL = "Squared error, relative to the noise"


def _require_few_draws(draws: int) -> None:
    if draws > _MAX_DRAWS:
        raise BayesLensError(
            f"Random-OMP would make {draws:,} draws, and the limit is {_MAX_DRAWS:,}; use fewer signals or runs."
        )


def _sweep_noise(
    prior: SparsePrior, rng: np.random.Generator, *, signals: int, lowest_sigma: float, highest_sigma: float,
    levels: int, runs: int, exhaustive: bool,
) -> Iterator[Row]:  # fmt: skip
    if lowest_sigma > highest_sigma:
        raise BayesLensError(f"The lowest σ, {lowest_sigma:g}, is above the highest, {highest_sigma:g}.")
    if exhaustive:
        check_exhaustive(prior, signals * levels)
    _require_few_draws(signals * levels * runs * len(prior))
    drawn, seed = Signals.draw(prior, signals, rng), int(rng.integers(2**32))
    for sigma, step in in_stages(np.linspace(lowest_sigma, highest_sigma, levels).round(10).tolist()):
        with step, silent():
            observed = drawn.observed(sigma)
            estimates = {"oracle": oracle(observed, drawn.coefficients != 0, prior, sigma)}
            for method in ("map", "random-omp", "mmse"):
                estimates[method] = estimate(observed, prior, sigma, method, runs=runs, seed=seed)
            if exhaustive:
                estimates["exhaustive"] = exhaustive_mmse(observed, prior, sigma)
        yield {"sigma": sigma} | {
            name: drawn.relative_error(found, sigma) for name, found in estimates.items()
        }


def _simple_model(atoms: int, size: int, std: float, seed: int, **sweep: Any) -> Iterator[Row]:
    require_support_fits(size, atoms)
    return _sweep_noise(SparsePrior.simple(atoms, size, std), np.random.default_rng(seed), **sweep)


def _general_model(
    atoms: int, size: int, lowest_std: float, highest_std: float, odds: float, seed: int, decay: float | None = None,
    **sweep: Any,
) -> Iterator[Row]:  # fmt: skip
    require_support_fits(size, atoms)
    k, rng = np.arange(atoms + 1), np.random.default_rng(seed)
    sizes = k == size if decay is None else (k >= 1) * (k <= size) * decay ** np.minimum(k, size)
    return _sweep_noise(unequal_prior(sizes, (lowest_std, highest_std), odds, rng), rng, **sweep)


def _more_runs(
    atoms: int, size: int, std: float, signals: int, sigma: float, most_runs: int, seed: int
) -> Iterator[Row]:
    require_support_fits(size, atoms)
    _require_few_draws(2 * most_runs * signals * atoms)
    prior = SparsePrior.simple(atoms, size, std)
    drawn = Signals.draw(prior, signals, np.random.default_rng(seed))
    observed, error = drawn.observed(sigma), partial(drawn.relative_error, sigma=sigma)
    exact, likeliest = posterior(observed, prior, sigma), estimate(observed, prior, sigma, "map")
    oracles = NoisyModel(prior, sigma).shrinkage * observed
    one_exact_draw = float(np.mean(exact.inclusion * (1 - exact.inclusion) * oracles**2) / sigma**2)
    for runs, step in in_stages(sorted({most_runs, *(2**power for power in range(most_runs.bit_length()))})):
        with step:
            sampled = estimate(observed, prior, sigma, "random-omp", runs=runs, seed=seed)
        yield {
            "runs": runs,
            "map": error(likeliest),
            "random-omp": error(sampled),
            "mmse": error(exact.mean),
            "gap": float(np.mean((sampled - exact.mean) ** 2) / sigma**2),
            "unbiased-gap": one_exact_draw / runs,
        }


_LEVELS = Option("levels", "Noise levels", 20, "How many values of σ to try.", (1, 200), ours=True)
_NOISE_RANGE = (
    Option("lowest_sigma", "Lowest σ", 0.1, "The weakest noise to try.", (0.001, 1000)),
    Option("highest_sigma", "Highest σ", 2.0, "The strongest noise to try.", (0.001, 1000)),
)
_SEARCH = Option("exhaustive", "Exhaustive search", True, "Also sum over every possible support, as a check.")
_UNEQUAL = (
    Option("lowest_std", "Lowest spread", 0.5, "The typical strength of the weakest pattern.", (0.01, 100)),
    Option(
        "highest_std", "Highest spread", 2.0, "The typical strength of the strongest pattern.", (0.01, 100)
    ),
    Option(
        "odds",
        "Odds ratio",
        20.0,
        "How much likelier the commonest pattern is than the rarest.",
        (1, 1e6),
        ours=True,
    ),
)
_NOISE_PANEL = Panel(
    "sigma",
    "Noise σ",
    _ERROR_LABEL,
    (
        MAP,
        RANDOM_OMP,
        MMSE,
        Series("exhaustive", "Exhaustive MMSE", 4, "rings"),
        Series("oracle", "Oracle", 2, "dashed"),
    ),
)

EXPERIMENTS = (
    Experiment(
        "synthetic",
        "The simple model",
        "The rings of the exhaustive search sit exactly on the closed-form MMSE. From the bottom the order is the "
        "oracle, which is told the true support, then MMSE, Random-OMP and MAP.",
        (ATOMS, SIZE, STD, SIGNALS, *_NOISE_RANGE, _LEVELS, RUNS, _SEARCH, SEED),
        (_NOISE_PANEL,),
        _simple_model,
    ),
    Experiment(
        "unequal",
        "Unequal atoms",
        "Now each atom has a spread and a probability of its own. The closed form still equals the exhaustive "
        "search, and the order of the estimators stays.",
        (ATOMS, SIZE, *_UNEQUAL, SIGNALS, *_NOISE_RANGE, _LEVELS, RUNS, _SEARCH, SEED),
        (_NOISE_PANEL,),
        _general_model,
    ),
    Experiment(
        "random-size",
        "A random support size",
        "The estimators no longer know how many atoms a signal has. MMSE averages over the sizes as well, and "
        "remains exact and best.",
        (
            ATOMS,
            replace(
                SIZE,
                label="Largest support",
                default=3,
                tip="Signals use from 1 to this many patterns.",
                ours=True,
            ),
            Option(
                "decay",
                "Size decay",
                0.8,
                "Each size is this much as likely as the one below.",
                (0.1, 10),
                ours=True,
            ),
            *(*_UNEQUAL, SIGNALS, *_NOISE_RANGE, _LEVELS, RUNS, _SEARCH, SEED),
        ),
        (_NOISE_PANEL,),
        _general_model,
    ),
    Experiment(
        "runs",
        "Random-OMP's runs",
        "More runs bring Random-OMP close to MMSE, but its distance from it levels off. An unbiased sampler would "
        "follow the dashed line down for ever.",
        (
            *(ATOMS, replace(SIZE, default=8, ours=True), STD, SIGNALS),
            Option("sigma", "Noise σ", 0.5, "The strength of the noise.", (0.001, 1000), ours=True),
            Option(
                "most_runs", "Most runs", 4096, "The runs double up to this many.", (1, 100_000), ours=True
            ),
            SEED,
        ),
        (
            Panel("runs", "Runs", _ERROR_LABEL, (MAP, RANDOM_OMP, MMSE), log_x=True),
            Panel(
                "runs",
                "Runs",
                "Squared distance from MMSE",
                (
                    replace(RANDOM_OMP, column="gap"),
                    Series("unbiased-gap", "An unbiased sampler", 5, "dashed"),
                ),
                log_x=True,
                log_y=True,
            ),
        ),
        _more_runs,
    ),
)
