"""How each face restorer depends on what it is given to learn from."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from bayeslens.engine.experiments.description import SEED, Experiment, Panel, Row, Series
from bayeslens.engine.faces.datasets.degradations import DEGRADATIONS, PRESETS, degrade
from bayeslens.engine.faces.datasets.drawn import draw_faces
from bayeslens.engine.faces.datasets.loading import load_face_set
from bayeslens.engine.faces.datasets.sets import split_by_person
from bayeslens.engine.faces.examples import prepare_examples
from bayeslens.engine.faces.limits import MIN_PEOPLE
from bayeslens.engine.faces.methods import compared_methods
from bayeslens.engine.faces.training import TrainingSets
from bayeslens.engine.images import psnr
from bayeslens.engine.jobs import in_stages, silent, stage
from bayeslens.engine.options import Option

_FEWEST_LANDMARKS = 3


def _spread_out(points: np.ndarray) -> list[int]:
    """The landmarks in an order in which each is the farthest from those before it, so that any few span the face."""
    known = np.isfinite(points).all(axis=2, keepdims=True)
    usable = np.flatnonzero(known.any(axis=0))
    shape = (np.where(known, points, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1))[usable]
    distance, order = np.linalg.norm(shape - shape.mean(axis=0), axis=1), []
    for _ in usable:
        order.append(farthest := int(distance.argmax()))
        distance = np.minimum(distance, np.linalg.norm(shape - shape[farthest], axis=1))
        distance[farthest] = -1
    return usable[order].tolist()


def _set_sizes(folder: str, degradation: str, steps: int, camera: bool, seed: int) -> Iterator[Row]:
    with stage(0, 0.05):
        faces = load_face_set(folder, colour=False) if folder else draw_faces(seed=seed)
    clean, degraded, test = split_by_person(faces.subjects, seed=seed)
    seen, subjects, rng = (
        degrade(faces.images, degradation, seed=seed),
        np.array(faces.subjects),
        np.random.default_rng(seed),
    )
    clean_people, degraded_people = (rng.permutation(np.unique(subjects[part])) for part in (clean, degraded))
    landmarks = _spread_out(faces.points[clean])
    everything = {"clean": len(clean_people), "degraded": len(degraded_people), "landmarks": len(landmarks)}

    def mean_psnr(images: np.ndarray) -> float:
        return float(
            np.mean(
                [psnr(truth, image, 255) for truth, image in zip(faces.images[test], images, strict=True)]
            )
        )

    @cache
    def measure(clean: int, degraded: int, landmarks_used: int) -> Row:
        x, y = np.isin(subjects, clean_people[:clean]), np.isin(subjects, degraded_people[:degraded])
        points = faces.points[:, landmarks[:landmarks_used]]
        examples = prepare_examples(faces.images[x], points[x], seen[y], points[y], subjects[x], subjects[y])
        sets = TrainingSets(*examples)
        methods = [method for method in compared_methods().values() if camera or not method.slow]
        with silent():
            scores = {method.name: mean_psnr(sets.fit(method).restore(seen[test])) for method in methods}
        return {
            "clean": int(x.sum()),
            "degraded": int(y.sum()),
            "landmarks": landmarks_used,
            "input": mean_psnr(seen[test]),
        } | scores

    trials = [
        (varied, int(count))
        for varied, most in everything.items()
        for count in np.unique(
            np.geomspace(
                min(most, _FEWEST_LANDMARKS if varied == "landmarks" else MIN_PEOPLE), most, steps
            ).round()
        )
    ]
    for (varied, count), step in in_stages(trials):
        with step:
            row = {"varied": varied} | measure(*(everything | {varied: count}).values())
        yield row


# The colour and the style of a method's line. Any other method gets a plain one in the last colour.
_LOOKS: dict[str, tuple] = {
    "auto": (4, "rings"),
    "camera": (2,),
    "ridge": (1,),
    "minimax": (0,),
    "pca": (3,),
    "mean": (5, "dashed"),
}
_METHODS = tuple(
    Series(name, method.title, *_LOOKS.get(name, (5,))) for name, method in compared_methods().items()
)

EXPERIMENTS = (
    Experiment(
        "faces",
        "Faces",
        "The paper's minimax estimator stays near the mean face however many faces or landmarks it gets, because "
        "landmarks carry shape and not identity. Learning the camera from the same two sets gains several decibels.",
        (
            Option(
                "folder",
                "Faces",
                "",
                "A folder of faces with landmarks. Without one, synthetic faces are drawn.",
            ),
            Option(
                "degradation",
                "Degradation",
                "threshold",
                "What the unknown camera does. The paper thresholds.",
                choices=(*DEGRADATIONS, *PRESETS),
            ),
            Option(
                "steps",
                "Points a plot",
                4,
                "How many sizes to try, from the least up to all there is.",
                (2, 12),
                ours=True,
            ),
            Option("camera", "Camera and auto", True, "Include these two, which take a few seconds a point."),
            SEED,
        ),
        tuple(
            Panel(varied, label, "PSNR on new people, dB", _METHODS, only=("varied", varied))
            for varied, label in (
                ("clean", "Clean faces"),
                ("degraded", "Degraded faces"),
                ("landmarks", "Landmarks"),
            )
        ),
        _set_sizes,
    ),
)
