"""Faces by every method, and their table of scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bayeslens.engine.faces.methods import RESTORERS
from bayeslens.engine.faces.photos import AlignedFace, Result, restore_faces
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.files import PathLike, write_csv


@dataclass(frozen=True, eq=False)
class FaceResults:
    """One face, and a result under each name of `result_titles` that applies to it."""

    name: str
    results: Mapping[str, Result]


def result_titles() -> dict[str, str]:
    """By name, in the order in which results are shown side by side."""
    return {"original": "Original", "input": "Input"} | {name: each.title for name, each in RESTORERS.items()}


def compare(restorers: Mapping[str, Restorer], faces: Sequence[AlignedFace]) -> list[FaceResults]:
    results = {method: restore_faces(restorer, faces) for method, restorer in restorers.items()}
    return [
        FaceResults(face.name, given_results(face) | {method: results[method][at] for method in results})
        for at, face in enumerate(faces)
    ]


def given_results(face: AlignedFace) -> dict[str, Result]:
    """The input, and the original if there is one."""
    original = {} if face.original is None else {"original": Result(face.original)}
    return {"input": face.result(face.image)} | original


def mean_scores(faces: Sequence[FaceResults]) -> dict[str, tuple[float, float]]:
    """The mean PSNR and SSIM of each method that has scored every face."""
    means = {}
    for name in result_titles():
        results = [face.results.get(name) for face in faces]
        scores = [(result.psnr, result.ssim) for result in results if result and result.psnr is not None]
        if scores and len(scores) == len(results):
            psnr, ssim = np.mean(np.array(scores, float), axis=0)
            means[name] = float(psnr), float(ssim)
    return means


def write_scores(path: PathLike, faces: Sequence[FaceResults]) -> None:
    """One row for each face and method, then each method's mean under an empty name."""
    means = mean_scores(faces)
    rows: list[tuple] = [
        (face.name, name, face.results[name].psnr, face.results[name].ssim)
        for face in faces
        for name in means
    ]
    rows += [(None, name, *pair) for name, pair in means.items()]
    write_csv(path, ("face", "method", "psnr", "ssim"), rows)
