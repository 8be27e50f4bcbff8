"""Ridge regression with an intercept, in single precision, for the many small regressors of the learners."""

import numpy as np
import scipy


def fit_linear(features: np.ndarray, targets: np.ndarray, strength: float) -> np.ndarray:
    """(D+1)×T weights, the intercept last, from N×D features and N×T targets.

    `strength` is relative to the features' mean variance.
    """
    mean, target_mean = features.mean(axis=0), targets.mean(axis=0)
    centred = features - mean
    weights = _solved(centred.T @ centred, centred.T @ (targets - target_mean).astype(np.float32), strength)
    return np.vstack([weights, target_mean - mean @ weights]).astype(np.float32)


def fit_cross_validated(
    features: np.ndarray, targets: np.ndarray, folds: np.ndarray, strength: float
) -> tuple[np.ndarray, np.ndarray]:
    """As `fit_linear`, for targets whose mean is 0 in each fold, and the N×T answers of fits that left out the row's.

    With one fold, they are the answers of the fit itself.
    """
    mean = features.mean(axis=0)
    centred, targets = features - mean, targets.astype(np.float32)
    parts = [(rows, centred[rows]) for rows in (np.flatnonzero(folds == fold) for fold in np.unique(folds))]
    grams, moments = [part.T @ part for _, part in parts], [part.T @ targets[rows] for rows, part in parts]
    gram, moment = np.sum(grams, axis=0), np.sum(moments, axis=0)
    weights = _solved(gram.copy(), moment, strength)
    answers = centred @ weights
    for (rows, part), own_gram, own_moment in zip(parts, grams, moments, strict=True) if parts[1:] else ():
        others = len(features) - len(rows)
        shift = -part.sum(axis=0) / np.float32(others)
        rest = gram - own_gram - np.outer(shift, shift * np.float32(others))
        answers[rows] = (part - shift) @ _solved(rest, moment - own_moment, strength)
    return np.vstack([weights, -mean @ weights]), answers


def _solved(gram: np.ndarray, moments: np.ndarray, strength: float) -> np.ndarray:
    """It overwrites `gram`."""
    gram.flat[:: len(gram) + 1] += strength * np.trace(gram) / len(gram) + 1e-6
    return scipy.linalg.cho_solve(
        scipy.linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False), moments, check_finite=False
    )


def apply_linear(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    """(…, T) answers for (…, D) features."""
    return features @ weights[:-1] + weights[-1]
