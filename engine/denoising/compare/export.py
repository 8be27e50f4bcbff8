"""Denoising whole files, plane by plane, so that memory follows the plane and not the stack."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from bayeslens.engine.denoising.compare.comparison import Comparison
from bayeslens.engine.denoising.compare.records import record, score_row
from bayeslens.engine.denoising.compare.results import Request, Result
from bayeslens.engine.denoising.inputs import NoisyInput
from bayeslens.engine.denoising.plan import Plan
from bayeslens.engine.images import Output
from bayeslens.engine.jobs import in_stages
from bayeslens.engine.methods import ConfiguredMethod

OnPlane = Callable[[list[Result]], None]

_NO_PIXELS = np.empty((0, 0))


@dataclass(frozen=True)
class Exported:
    path: Path
    #: The noise level of each channel that is denoised apart.
    sigmas: tuple[float, ...]
    psnr: float | None
    notes: tuple[str, ...]
    #: For `write_scores`.
    scores: list[object]


@dataclass(frozen=True)
class Whole:
    #: The times, notes and scores of all the planes as one, without pixels.
    total: Result
    sigmas: tuple[float, ...]
    record: str
    path: Path | None


def export_denoised(
    source: NoisyInput,
    method: ConfiguredMethod[Plan] | None,
    output: Output,
    name: str | None = None,
    on_plane: OnPlane | None = None,
) -> Exported:
    """Denoise every plane and write the result like its source. `name` is the image's in the scores.

    Without a method, the noisy planes themselves are written.
    """
    whole = denoise_whole(
        Comparison(spare_results=0), Request(source, (method,) if method else ()), output, on_plane
    )
    total = whole.total
    assert whole.path
    return Exported(whole.path, whole.sigmas, total.psnr, total.notes, score_row(total, name, whole.record))


def denoise_whole(
    comparison: Comparison, request: Request, output: Output | None = None, on_plane: OnPlane | None = None
) -> Whole:
    """Run a request's one method, or none, on every plane. The result is written only if there is an `output`.

    `on_plane` gets the results of the first plane, the noisy one first.
    """
    image, finished = request.input.image, list[Result]()
    if output:
        output.check(image)

    def denoised_planes() -> Iterator[np.ndarray]:
        for index, step in in_stages(list(image.indices())):
            with step:
                wanted = on_plane is not None and not finished
                results = comparison.run(
                    replace(request, index=index, scores_input=wanted or not request.methods)
                )
            if wanted and on_plane:
                on_plane(results)
            result = results.pop()
            del results
            finished.append(replace(result, pixels=_NO_PIXELS, noisy=_NO_PIXELS, stored=image, clean=None))
            yield result.pixels
            del result  # Or it would stay in memory while the next plane is denoised.

    # A file's description comes before its pixels, so that of a stack has the notes of its first plane only.
    planes = denoised_planes()
    planes = chain(iter([next(planes)]), planes)
    sigmas: tuple[float, ...] = (finished[0].sigma or 0.0,)
    if image.is_stack and request.methods:
        sigmas = comparison.channel_sigmas(request.methods[0])
    description, path = record(finished[0], sigmas), None
    if output:
        path = output.write(planes if image.is_stack else next(planes), image, description)
    deque(planes, maxlen=0)
    return Whole(_total(finished), sigmas, description, path)


def _total(results: list[Result]) -> Result:
    """The planes' times, notes and scores as those of one image."""
    total = replace(
        results[0],
        seconds=sum(result.seconds for result in results),
        fit_seconds=sum(result.fit_seconds for result in results),
        notes=tuple(dict.fromkeys(note for result in results for note in result.notes)),
    )
    if len(results) == 1 or total.psnr is None:
        return total
    error = np.mean(10 ** (-np.array([result.psnr for result in results], float) / 10))
    ssim = float(np.mean(np.array([result.ssim for result in results], float)))
    return replace(total, psnr=-10 * math.log10(error) if error else math.inf, ssim=ssim)
