"""The two places where BayesLens departs from the paper's way: computing g, and fitting the prior."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayeslens.engine.experiments.description import SEED, Experiment, Panel, Row, Series
from bayeslens.engine.experiments.signals import (
    ATOMS,
    SIGNALS,
    SIZE,
    Signals,
    require_support_fits,
    unequal_prior,
)
from bayeslens.engine.jobs import in_stages, silent
from bayeslens.engine.options import Option
from bayeslens.engine.sparse.estimators import posterior
from bayeslens.engine.sparse.fitting import em_steps, fit_prior, prior_inclusion
from bayeslens.engine.sparse.prior import SparsePrior
from bayeslens.engine.sparse.references import exact_inclusion, recursive_inclusion

_ROUNDING = 1e-17


def _stability(atoms: int, size: int, log_spread: float, signals: int, seed: int) -> Iterator[Row]:
    require_support_fits(size, atoms)
    odds = np.exp(log_spread * np.random.default_rng(seed).standard_normal((signals, atoms)))
    exact, recursions = [], []
    for q, step in in_stages(list(odds), "Summing in whole numbers"):
        with step:
            exact.append(exact_inclusion(q, size))
            recursions.append([recursive_inclusion(q, size, guarded=guarded) for guarded in (False, True)])
    truth, (raw, guarded) = np.array(exact), np.swapaxes(recursions, 0, 1)
    for k in range(1, size + 1):
        passes = [prior_inclusion(SparsePrior(q, np.ones(atoms), np.arange(atoms + 1) == k)) for q in odds]
        found = {"raw": raw[:, k - 1], "guarded": guarded[:, k - 1], "forward-backward": np.array(passes)}
        worst = {
            name: np.nan_to_num(np.abs(g - truth[:, k - 1]), nan=1e300).max(axis=1)
            for name, g in found.items()
        }
        yield {"k": k} | {name: max(float(np.median(errors)), _ROUNDING) for name, errors in worst.items()}


def _recovery(
    atoms: int, size: int, signals: int, sigma: float, threshold: float, iterations: int, seed: int
) -> Iterator[Row]:
    require_support_fits(size, atoms)
    rng, k = np.random.default_rng(seed), np.arange(atoms + 1)
    truth = unequal_prior(np.exp(-((k - size) ** 2) / (2 * size)), (0.5, 2), 20, rng)
    observed = Signals.draw(truth, signals, rng).observed(sigma)

    def judge(name: str, prior: SparsePrior) -> Row:
        with silent():
            likelihood = posterior(observed, prior, sigma).log_likelihood.mean()
        return {
            f"{name}-likelihood": float(likelihood),
            f"{name}-std-error": float(np.mean(np.abs(prior.atom_std / truth.atom_std - 1))),
            f"{name}-inclusion-error": float(
                np.mean(np.abs(prior_inclusion(prior) / prior_inclusion(truth) - 1))
            ),
            f"{name}-size-error": float(np.abs(prior.size_probability - truth.size_probability).sum() / 2),
        }

    fixed = judge("paper", fit_prior(observed, sigma, "paper", threshold=threshold))
    fixed["true-likelihood"] = judge("true", truth)["true-likelihood"]
    steps = em_steps(observed, sigma)
    for iteration, step in in_stages(range(1, iterations + 1)):
        with step:
            row = {"iteration": iteration} | judge("em", next(steps)[0]) | fixed
        yield row


def _fit_panel(measure: str, label: str, *more: Series) -> Panel:
    fits = Series(f"em-{measure}", "Exact EM", 0), Series(f"paper-{measure}", "The paper's fit", 3, "dashed")
    return Panel("iteration", "EM iteration", label, fits + more)


EXPERIMENTS = (
    Experiment(
        "stability",
        "Stability as k grows",
        "The paper's recursion is exact on paper, but its rounding errors explode as the support grows, and its guards "
        "only cap them. The forward-backward pass stays at the precision of the machine.",
        (
            replace(ATOMS, limits=(2, 128)),
            replace(
                SIZE,
                label="Largest support",
                default=40,
                tip="The support sizes to try run up to this.",
                ours=True,
            ),
            Option(
                "log_spread",
                "Spread of log q",
                2.0,
                "How much the evidence differs from atom to atom.",
                (0, 10),
                ours=True,
            ),
            replace(
                SIGNALS,
                default=25,
                tip="Each point is the median over this many signals.",
                limits=(1, 500),
                ours=True,
            ),
            SEED,
        ),
        (
            Panel(
                "k",
                "Support size k",
                "Largest error in an atom's probability",
                (
                    Series("raw", "The paper's recursion, raw", 3),
                    Series("guarded", "The paper's recursion, guarded", 1),
                    Series("forward-backward", "Forward-backward", 0),
                ),
                log_y=True,
            ),
        ),
        _stability,
    ),
    Experiment(
        "fitting",
        "Recovering the prior",
        "Both fits see only noisy signals from a known prior. EM raises the likelihood at every step until it meets "
        "that of the truth, and it ends nearer to every parameter than the paper's thresholding.",
        (
            ATOMS,
            replace(
                SIZE,
                label="Typical support",
                default=8,
                tip="Support sizes scatter about this one.",
                ours=True,
            ),
            replace(SIGNALS, default=5000, limits=(1, 50_000), ours=True),
            Option(
                "sigma", "Noise σ", 0.3, "The atoms' spreads run from 0.5 to 2.", (0.001, 1000), ours=True
            ),
            Option(
                "threshold",
                "Threshold, in σ",
                1.0,
                "How much of each signal the paper's fit drops as noise.",
                (0, 5),
            ),
            Option("iterations", "EM iterations", 40, "Denoising uses 20.", (1, 1000), ours=True),
            SEED,
        ),
        (
            _fit_panel(
                "likelihood",
                "Log-likelihood of a signal",
                Series("true-likelihood", "The true prior", 2, "dashed"),
            ),
            _fit_panel("std-error", "Relative error of the spreads"),
            _fit_panel("inclusion-error", "Relative error of the atoms' rates"),
            _fit_panel("size-error", "Misplaced share of the sizes"),
        ),
        _recovery,
    ),
)
