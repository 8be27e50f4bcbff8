"""The prior of Protter, Yavneh and Elad: which atoms a signal uses, and how strongly."""

import copy
import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError, require_integer
from bayeslens.engine.sparse.dictionaries import check_dictionary
from bayeslens.engine.sparse.log_domain import log_prefix_sums

MAX_ATOMS = 1024


@dataclass(frozen=True, eq=False)
class SparsePrior:
    """A support's size k is drawn from `size_probability` (length n + 1), then k atoms with probability in
    proportion to the product of their `atom_probability` (length n). On the support, coefficient i is normal
    with the standard deviation `atom_std[i]`, in the signal's units. Both probabilities are scaled to sum to 1.

    A prior fitted to an image also holds its `dictionary`, n×n with the atoms in its columns.
    """

    atom_probability: np.ndarray
    atom_std: np.ndarray
    size_probability: np.ndarray
    dictionary: np.ndarray | None = field(default=None, repr=False)
    #: log p_i and log w_k = log(P_k / e_k(p)), with p rescaled so that w spans as little as it can.
    log_atom_weight: np.ndarray = field(init=False, repr=False)
    log_size_weight: np.ndarray = field(init=False, repr=False)

    def __post_init__(self) -> None:
        p = _checked("atom_probability", self.atom_probability)
        require_integer("The number of atoms", len(p), 1, MAX_ATOMS)
        std = _checked("atom_std", self.atom_std, len(p))
        sizes = _checked("size_probability", self.size_probability, len(p) + 1)
        if not (p.any() and sizes.any()):
            raise BayesLensError("Neither atom_probability nor size_probability may be all zero.")
        possible, usable = np.flatnonzero(sizes), int(np.count_nonzero(p))
        if possible[-1] > usable:
            raise BayesLensError(
                f"size_probability allows {possible[-1]} atoms, but only {usable} can be drawn."
            )
        sizes = _normalised(sizes)
        with np.errstate(divide="ignore"):
            log_p, log_weight = np.log(p), np.log(sizes)
        log_sums = log_prefix_sums(log_p, usable)[-1]
        low, high = max(possible[0] - 1, 0), min(possible[-1] + 1, usable)
        # Scaling p by e^tilt changes no probability. This one makes e_k(p) equal at both ends of the sizes.
        tilt = (log_sums[low] - log_sums[high]) / (high - low)
        log_weight[possible] -= log_sums[possible] + tilt * possible
        for name, value in (
            ("atom_probability", _normalised(p)),
            ("atom_std", std),
            ("size_probability", sizes),
            ("dictionary", None if self.dictionary is None else check_dictionary(self.dictionary, len(p))),
            ("log_atom_weight", log_p + tilt),
            ("log_size_weight", log_weight[: possible[-1] + 1]),
        ):
            object.__setattr__(self, name, value)

    @classmethod
    def simple(cls, atoms: int, size: int, std: float) -> "SparsePrior":
        """The paper's simple model: exactly `size` of `atoms` equally likely atoms, all of one `std`."""
        require_integer("The number of atoms", atoms, 1, MAX_ATOMS)
        require_integer("The support size", size, 0, atoms)
        return cls(np.ones(atoms), np.full(atoms, std), np.arange(atoms + 1) == size)

    def __len__(self) -> int:
        return len(self.atom_std)

    def scaled(self, factor: ArrayLike) -> "SparsePrior":
        """The same prior for coefficients that are `factor` (one value, or n) times as large."""
        twin = copy.copy(self)
        object.__setattr__(twin, "atom_std", self.atom_std * np.asarray(factor))
        return twin

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw `count` signals' coefficients (count×n), exactly: a support is where they are not zero."""
        log_sums = log_prefix_sums(self.log_atom_weight, len(self))
        remaining = rng.choice(len(self) + 1, count, p=self.size_probability)
        support = np.zeros((count, len(self)), bool)
        for atom in reversed(range(len(self))):
            with_atom = np.where(
                remaining > 0, self.log_atom_weight[atom] + log_sums[atom, remaining - 1], -math.inf
            )
            support[:, atom] = rng.random(count) < np.exp(with_atom - log_sums[atom + 1, remaining])
            remaining -= support[:, atom]
        return support * self.atom_std * rng.standard_normal(support.shape)


def _checked(name: str, values: ArrayLike, length: int | None = None) -> np.ndarray:
    array = np.array(values)
    if array.dtype.kind not in "buif" or array.ndim != 1 or length not in (None, len(array)):
        raise BayesLensError(f"{name} must be a list of {length or 'n'} numbers, not of shape {array.shape}.")
    if not np.isfinite(array).all() or (array < 0).any():
        raise BayesLensError(f"{name} must be finite and not negative.")
    return array.astype(np.float64)


def _normalised(weights: np.ndarray) -> np.ndarray:
    scaled = weights / weights.max()
    return scaled / scaled.sum()
