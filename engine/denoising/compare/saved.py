"""A comparison's file: what the panes show and how, without any pixels. docs/compare.md describes it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from bayeslens.engine.denoising.compare import stored
from bayeslens.engine.denoising.compare.own.spec import OwnSpec
from bayeslens.engine.denoising.inputs import NOISE_KINDS
from bayeslens.engine.denoising.plan import Noise
from bayeslens.engine.errors import BayesLensError, require_choice, require_integer, require_number
from bayeslens.engine.files import write_atomically
from bayeslens.engine.images.image import Index

_FORMAT, _VERSION = "bayeslens-comparison", 1
_LIMIT_MEGABYTES = 16
_HIGHEST_SIGMA = 10**15
_NOISE_FIELDS = (
    *("gain", "offset", "read_noise", "correlation"),
    *("sigma", "brightness", "gains", "spectrum", "understated"),
)


@dataclass(frozen=True)
class SavedComparison:
    image: Path
    #: What each pane shows: "clean", "noisy", or the name of a method.
    panes: tuple[str, ...]
    #: A value for every option of every method, and for `neighbours`.
    options: Mapping[str, Any]
    #: One of NOISE_KINDS with the σ to add, or None for an image that is noisy already.
    added: str | None = None
    sigma: float = 25.0
    #: The noise that was set for an image that is noisy already, by channel.
    given: Mapping[int, float | Noise] = field(default_factory=dict)
    reference: Path | None = None
    own: Mapping[str, OwnSpec] = field(default_factory=dict)
    #: The plane of a stack.
    index: Index = ()
    look: str = "image"
    #: The pane that the look "difference" takes from the others.
    base: str | None = None
    wipe: bool = False
    #: Left, top, width and height in pixels, or None for the whole image.
    view: tuple[float, ...] | None = None
    #: Black and white in the image's units.
    levels: tuple[float, ...] | None = None


def write_comparison(path: Path, saved: SavedComparison) -> None:
    folder = path.parent
    content = {
        "format": _FORMAT,
        "version": _VERSION,
        "image": stored.path_to_json(saved.image, folder),
        "plane": saved.index,
        "added_noise": saved.added,
        "sigma": saved.sigma,
        "given_noise": {str(channel): _noise_to_json(noise) for channel, noise in saved.given.items()},
        "reference": saved.reference and stored.path_to_json(saved.reference, folder),
        "options": dict(saved.options),
        "own": stored.own_to_json(saved.own, folder),
        "panes": saved.panes,
        "look": saved.look,
        "base": saved.base,
        "wipe": saved.wipe,
        "view": saved.view,
        "levels": saved.levels,
    }
    lines = (f"  {json.dumps(key)}: {json.dumps(value, default=float)}" for key, value in content.items())
    write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_comparison(path: Path) -> SavedComparison:
    with stored.reading(path, "comparison", _LIMIT_MEGABYTES) as content:
        head, folder = stored.require_version(json.loads(content), _FORMAT, _VERSION), path.parent
        if (added := head.get("added_noise")) is not None:
            require_choice("“added_noise”", added, NOISE_KINDS)
        require_number("“sigma”", sigma := head.get("sigma", SavedComparison.sigma), 0, _HIGHEST_SIGMA)
        for place in (index := stored.checked(head.get("plane", []), list, "plane")):
            require_integer("“plane”", place, 0)
        given = stored.checked(head.get("given_noise", {}), dict, "given_noise")
        return SavedComparison(
            stored.path_from_json(head["image"], folder),
            tuple(
                stored.checked(pane, str, "a pane") for pane in stored.checked(head["panes"], list, "panes")
            ),
            stored.options_from_json(head.get("options", {})),
            added,
            float(sigma),
            {int(channel): _noise_from_json(noise) for channel, noise in given.items()},
            None if head.get("reference") is None else stored.path_from_json(head["reference"], folder),
            stored.own_from_json(head.get("own", {}), folder),
            tuple(index),
            stored.checked(head.get("look", "image"), str, "look"),
            None if head.get("base") is None else stored.checked(head["base"], str, "base"),
            stored.checked(head.get("wipe", False), bool, "wipe"),
            _numbers(head, "view", 4),
            _numbers(head, "levels", 2),
        )


def _numbers(head: dict[str, Any], name: str, count: int) -> tuple[float, ...] | None:
    if head.get(name) is None:
        return None
    if len(values := stored.checked(head[name], list, name)) != count:
        raise BayesLensError(f"“{name}” must have {count} numbers")
    for value in values:
        require_number(f"“{name}”", value, -1e300, 1e300)
    return tuple(map(float, values))


def _noise_to_json(noise: float | Noise) -> object:
    if isinstance(noise, int | float):
        return noise
    return {name: value for name, value in asdict(noise).items() if name in _NOISE_FIELDS}


def _noise_from_json(value: Any) -> float | Noise:
    if not isinstance(value, dict):
        require_number("A given σ", value, 0)
        return float(value)
    from bayeslens.engine.denoising.noise.model import Grain, NoiseModel
    from bayeslens.engine.denoising.noise.shot import ShotNoise

    if "gain" in value:
        down, across = value["correlation"]
        return ShotNoise(value["gain"], value["offset"], value["read_noise"], (down, across))
    brightness, gains, *spectrum = (
        tuple(map(float, values)) for values in (value["brightness"], value["gains"], *value["spectrum"])
    )
    fields = value["sigma"], brightness, gains, tuple(spectrum)
    if "understated" not in value:
        return NoiseModel(*fields)
    require_number("“understated”", value["understated"], 0)
    return Grain(*fields, value["understated"])
