"""Ridge regression with an intercept, in single precision, for the many small regressors of the learners."""

import numpy as np
import scipy


def fit_linear(features: np.ndarray, targets: np.ndarray, strength: float) -> np.ndarray:
    """(D+1)×T weights, the intercept last, from N×D features and N×T targets.

    `strength` is relative to the features' mean variance.
    """
    mean, target_mean = features.mean(axis=0), targets.mean(axis=0)
    centred = features - mean
    gram = centred.T @ centred
    gram.flat[:: len(gram) + 1] += strength * np.trace(gram) / len(gram) + 1e-6
    moments = centred.T @ (targets - target_mean).astype(np.float32)
    weights = scipy.linalg.cho_solve(
        scipy.linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False), moments, check_finite=False
    )
    return np.vstack([weights, target_mean - mean @ weights]).astype(np.float32)


def apply_linear(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    """(…, T) answers for (…, D) features."""
    return features @ weights[:-1] + weights[-1]
