"""Fitting restorers by the names of their methods."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayeslens.engine.faces.examples import prepare_examples
from bayeslens.engine.faces.methods import RESTORERS, compared_methods
from bayeslens.engine.faces.regression.minimax import Labels
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import TrainingSets
from bayeslens.engine.jobs import in_stages, silent


def fit_restorer(
    clean: np.ndarray,
    clean_points: np.ndarray,
    degraded: np.ndarray,
    degraded_points: np.ndarray,
    *,
    method: str = "auto",
    clean_subjects: Labels | None = None,
    degraded_subjects: Labels | None = None,
    **options: Any,
) -> Restorer:
    """Learn to restore faces from clean ones and from degraded ones of other people.

    The faces are aligned stacks, N×H×W or N×H×W×3, and the two may differ in size, colour and units. Points are
    N×K×2 in pixels, NaN where missing. The subjects label each face's person; without them every face counts as a
    person of its own. The same input always gives the same restorer.

    "auto" picks "camera", "detail" or "unchanged", whichever the evidence supports, and leaves a face alone that is
    unlike the camera's; it gives grey faces colour only with `colourise=True`. "ridge", "minimax" (with
    `landmark_bandwidth` and `image_bandwidth`), "pca" (with `variance`) and "mean" are there for comparison.
    """
    chosen = RESTORERS.configure(method, options).method
    examples = prepare_examples(
        clean, clean_points, degraded, degraded_points, clean_subjects, degraded_subjects
    )
    return TrainingSets(*examples).fit(chosen, **options)


def fit_compared(sets: TrainingSets, options: Mapping[str, Any]) -> Iterator[tuple[str, Restorer]]:
    """The restorer of each method that is shown side by side, the quick ones first."""
    methods = list(compared_methods().values())[::-1]  # "auto" comes last, since it builds on others.
    for method in methods:
        if not method.slow:
            with silent():
                restorer = sets.fit(method, **options)
            yield method.name, restorer
    for method, step in in_stages([method for method in methods if method.slow]):
        with step:
            restorer = sets.fit(method, **options)
        yield method.name, restorer
