"""Synthetic sparse signals whose prior is known, and the settings that describe them."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.experiments.description import Series
from bayeslens.engine.options import Option
from bayeslens.engine.sparse.dictionaries import random_dictionary
from bayeslens.engine.sparse.prior import SparsePrior

ATOMS = Option(
    "atoms",
    "Atoms, n",
    64,
    "The length of a signal, and the number of patterns it can be built from.",
    (2, 256),
)
SIZE = Option("size", "Support size, k", 3, "How many of the patterns each signal uses.", (1, 256))
SIGNALS = Option(
    "signals", "Signals", 1000, "How many random signals each point averages over.", (1, 100_000)
)
STD = Option(
    "std", "Spread, s", 1.0, "The typical strength of a pattern that is used.", (0.01, 100), ours=True
)
RUNS = Option("runs", "Random-OMP runs", 20, "How many random supports Random-OMP averages.", (1, 1000))

MMSE, MAP = Series("mmse", "MMSE", 0), Series("map", "MAP", 3)
RANDOM_OMP = Series("random-omp", "Random-OMP", 1)


@dataclass(frozen=True)
class Signals:
    dictionary: np.ndarray
    coefficients: np.ndarray
    clean: np.ndarray
    unit_noise: np.ndarray

    @classmethod
    def draw(cls, prior: SparsePrior, count: int, rng: np.random.Generator) -> "Signals":
        dictionary, coefficients = random_dictionary(len(prior), rng), prior.sample(count, rng)
        return cls(
            dictionary, coefficients, coefficients @ dictionary.T, rng.standard_normal(coefficients.shape)
        )

    def observed(self, sigma: float) -> np.ndarray:
        """β = Dᵀy. Every σ scales the same noise."""
        return (self.clean + sigma * self.unit_noise) @ self.dictionary

    def relative_error(self, estimate: np.ndarray, sigma: float) -> float:
        """The mean squared error of x̂ = Dα̂, over that of the noisy signal."""
        return float(np.mean((estimate @ self.dictionary.T - self.clean) ** 2) / sigma**2)


def require_support_fits(size: int, atoms: int) -> None:
    if size > atoms:
        raise BayesLensError(f"A support of {size} atoms does not fit among {atoms}; lower it, or add atoms.")


def unequal_prior(
    sizes: np.ndarray, stds: tuple[float, float], odds: float, rng: np.random.Generator
) -> SparsePrior:
    """Spreads in even steps, and probabilities that fall by a factor of `odds` in all, dealt out at random."""
    atoms = len(sizes) - 1
    return SparsePrior(rng.permutation(np.geomspace(1, 1 / odds, atoms)), np.linspace(*stds, atoms), sizes)
