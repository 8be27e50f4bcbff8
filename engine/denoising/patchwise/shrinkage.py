"""How each estimator shrinks the atoms of one patch, and how the patch's probability is spread over supports."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.sparse import ESTIMATORS
from bayeslens.engine.sparse.forward_backward import infer
from bayeslens.engine.sparse.model import Inference, NoisyModel, to_batch

_CURVE_POINTS = 200
# An inclusion this near to 0 or 1 has lost the digits that its log odds need.
_SATURATED = 1e-9
# A curve runs on until the log odds are this far past the point of doubt, where the share is within 0.3% of its end.
_SETTLED = 6.0
# The curve of one atom reaches at least and at most so many σ, unless the atom itself lies further out.
_REACH = (5.0, 20.0)


@dataclass(frozen=True)
class ShareCurves:
    """The share that is kept of an atom against its evidence, log q. Every atom of the patch lies on both curves."""

    evidence: np.ndarray
    #: MMSE's share at each `evidence`. Between the atoms it is interpolated.
    inclusion: np.ndarray
    #: MAP keeps the atoms with more evidence than this. It is infinite if the prior leaves MAP no choice.
    threshold: float


@dataclass(frozen=True)
class SizePosterior:
    """Each array has an entry for each size k, from 0 to the largest that the prior allows."""

    #: P(k | y): all the supports of that size together.
    total: np.ndarray
    #: The probability of the likeliest single support of that size. MAP takes the highest of these.
    likeliest: np.ndarray


@dataclass(frozen=True)
class AtomCurves:
    """Each estimator's estimate of one coefficient, as its noisy value varies and the others stay as they are."""

    atom: int
    #: From 0 upwards, in the image's units. The curves are odd functions.
    noisy: np.ndarray
    estimates: dict[str, np.ndarray]
    #: The place in `noisy` of the patch's own coefficient, less its sign.
    actual: int


class PatchShrinkage:
    """Of the first signal of `inference`. `model` works in units of σ, which is `sigma` in the image's."""

    def __init__(self, model: NoisyModel, inference: Inference, sigma: float, stream: int, runs: int) -> None:
        self._model, self._inference, self._sigma, self._stream, self._runs = (
            model,
            inference,
            sigma,
            stream,
            runs,
        )
        self._log_w = model.prior.log_size_weight
        #: log q of each atom.
        self.evidence = inference.log_q[:, 0]

    def sizes(self) -> SizePosterior:
        _, total, log_z = infer(self._inference.log_q, self._log_w)
        return SizePosterior(total[:, 0], np.exp(self._best_totals(self.evidence) + self._log_w - log_z[0]))

    def share_curves(self, kept: int) -> ShareCurves:
        """`kept` is the size of MAP's support."""
        order = np.argsort(self.evidence)
        evidence, inclusion = self.evidence[order], self._inference.inclusion[order, 0]
        threshold = self._threshold(order[max(0, len(order) - kept - 1)])
        # The log odds of an atom are its evidence, plus a term from all the others that differs little among atoms.
        clear = (inclusion > _SATURATED) & (inclusion < 1 - _SATURATED)
        knots, offsets = evidence[clear], np.log(inclusion[clear] / (1 - inclusion[clear])) - evidence[clear]
        if not clear.any():
            knots, offsets = np.zeros(1), -np.array([threshold if np.isfinite(threshold) else evidence[0]])
        marks = [-offsets[0], -offsets[-1], *[threshold] * bool(np.isfinite(threshold))]
        low, high = min(min(marks) - _SETTLED, knots[0]), max(marks) + _SETTLED
        along = np.union1d(np.linspace(low, high, _CURVE_POINTS), knots[knots < high])
        return ShareCurves(
            along, (1 + np.tanh((along + np.interp(along, knots, offsets)) / 2)) / 2, threshold
        )

    def atom_curves(self, atom: int) -> AtomCurves:
        """It takes about a millisecond."""
        model, coefficients = self._model, self._inference.coefficients[:, 0]
        actual, shrinkage = abs(coefficients[atom]), model.shrinkage[atom]
        wanting = max(0.0, self._threshold(atom) - self.evidence[atom])
        settled = np.sqrt(float(actual) ** 2 + 2 * (wanting + _SETTLED) / shrinkage)
        reach = max(np.clip(settled, *_REACH), 1.15 * actual)
        noisy = np.union1d(np.linspace(0, reach, _CURVE_POINTS, dtype=coefficients.dtype), [actual])
        signals = np.tile(coefficients, (len(noisy), 1))
        signals[:, atom] = noisy
        inference = model.infer(to_batch(signals))
        streams = np.full(len(inference.log_z), self._stream, np.uint32)
        in_image = noisy.astype(float) * self._sigma
        estimates = {
            name: model.kept_shares(name, inference, streams, self._runs)[atom, : len(noisy)]
            * shrinkage
            * in_image
            for name in ESTIMATORS
        }
        return AtomCurves(atom, in_image, estimates, int(np.searchsorted(noisy, actual)))

    def _threshold(self, atom: int) -> float:
        """The evidence at which the likeliest support with this atom ties with the likeliest without."""
        totals = self._best_totals(np.delete(self.evidence, atom))
        without, with_it = (
            np.max(totals[: len(weights)] + weights[: len(totals)], initial=-np.inf)
            for weights in (self._log_w, self._log_w[1:])
        )
        return float(without - with_it)

    def _best_totals(self, evidence: np.ndarray) -> np.ndarray:
        """The sum of the k largest, for each size k that the prior allows."""
        return np.append(0, np.cumsum(np.sort(evidence)[::-1]))[: len(self._log_w)]
