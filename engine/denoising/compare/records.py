"""What is written about a result: the record that an exported image carries, and the table of scores."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

from bayeslens.engine.denoising.compare.results import NOISY, Result
from bayeslens.engine.denoising.inputs import SHOT_NOISE_OPTIONS
from bayeslens.engine.denoising.plan import root_mean_square
from bayeslens.engine.files import PathLike, write_csv

_VERSION = 1
_SCORE_COLUMNS = ("image", "method", "sigma", "psnr", "ssim", "seconds", "fit_seconds", "settings")


def record(result: Result, channel_sigmas: Sequence[float] = ()) -> str:
    """JSON with all the settings behind a result. It names the source file, and never its folder.

    With `channel_sigmas` it is the record of a whole stack, of which `result` is the first plane.
    """
    source, method = result.key.input, result.key.method
    facts: dict[str, Any] = {"program": "BayesLens", "version": _VERSION}
    facts |= method.record() if method else {"method": NOISY}
    facts |= {
        "source": source.image.path.name if source.image.path else "",
        "sigma": result.sigma,
        "sigma_estimated": source.given_noise(source.image.channel_of(result.key.index)) is None,
    }
    if source.noise.added:
        facts |= {"added_noise": source.noise.added, "noise_seed": source.noise.seed}
    if reference := result.key.reference:
        facts["reference"] = reference.path.name if reference.path else ""
    if result.noise is not result.noise_model:
        facts["shot_noise"] = {
            option.name: getattr(result.noise, option.name) for option in SHOT_NOISE_OPTIONS
        }
    if source.image.is_stack:
        facts["neighbours"] = source.neighbours
        if channel_sigmas:
            facts |= {"sigma": root_mean_square(channel_sigmas), "channel_sigmas": channel_sigmas}
        else:
            facts["plane"] = dict(zip(source.image.stack_axes, result.key.index, strict=True))
    if result.notes:
        facts["notes"] = result.notes
    return json.dumps(facts)


def score_row(result: Result, name: str | None = None, settings: str | None = None) -> list[object]:
    """A row for `write_scores`. By default the image goes by its file's name, and the settings are its record."""
    cells = rounded([result.sigma, result.psnr, result.ssim, result.seconds, result.fit_seconds])
    path = result.key.input.image.path
    return [name or (path.name if path else ""), result.name, *cells, settings or record(result)]


def rounded(numbers: Iterable[float | None]) -> list[float | None]:
    """As the table of scores holds them. What is not known is None."""
    return [None if value is None or math.isnan(value) else float(f"{value:.6g}") for value in numbers]


def write_scores(path: PathLike, rows: Iterable[list[object]]) -> None:
    write_csv(path, _SCORE_COLUMNS, rows)
