"""Other files that belong to an image, such as its reference or another tool's result, and their pixels."""

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.images import Image, is_image_name, open_image
from bayeslens.engine.images.image import Index
from bayeslens.engine.jobs import checkpoint

_SEPARATOR = re.compile(r"[-_. ]")
_NUMBER = r"(\d+(?:\.\d+)?(?:e[-+]\d+)?)"
_STATED_SIGMA = re.compile(rf"(?<![a-z])(?:sigma|σ|noise|noisy)[-_= ]?{_NUMBER}", re.IGNORECASE)
_MOST_FILES = 1_000_000


def sigma_label(sigma: float) -> str:
    """How a folder or a file says at which noise level it was made. `NamedFiles` reads it."""
    return f"sigma{sigma:g}"


@dataclass(frozen=True)
class Match:
    path: Path
    #: The noise level that its path states.
    sigma: float | None


class NamedFiles:
    """The images below a folder, as they are when it is made, to be found by the names of other images."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.folders = folder, [folder]
        self._by_start: dict[str, list[Path]] = defaultdict(list)
        self._stems_beside: dict[Path, set[str]] = {}
        with explaining_os_errors("open", folder):
            os.scandir(folder).close()
        count = 0
        for parent, folders, names in os.walk(folder):
            checkpoint()
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            self.folders += [Path(parent, name) for name in folders]
            if (count := count + len(names)) > _MOST_FILES:
                raise BayesLensError(f"{folder} holds more than the limit of {_MOST_FILES:,} files.")
            for name in sorted(names):
                if not name.startswith(".") and (is_image_name(name) or name.lower().endswith(".npy")):
                    for start in _starts(os.path.splitext(name)[0]):  # noqa: PTH122
                        self._by_start[start].append(Path(parent, name))

    def find(self, image: Path, sigma: float | None = None) -> Match:
        """For "ann/cat.jpg" at σ 25, such a file as "cat.png", "ann/cat_mine.tif" or "sigma25/ann/cat.npy"."""
        image, stem = image.absolute(), _folded(image.stem)
        ranked: dict[tuple[int, ...], list[Match]] = defaultdict(list)
        other_levels = set()
        for path in self._by_start.get(stem, ()):
            folders = path.relative_to(self.folder).parent.parts
            stated, places = _stated_sigma(
                _folded(path.stem)[len(stem) :], self.folder.name, folders, image.parent.parts
            )
            if path == image or places != image.parent.parts[len(image.parent.parts) - len(places) :]:
                continue
            if self._belongs_to_another(path, image):
                continue
            if sigma is not None and stated is not None and f"{stated:g}" != f"{sigma:g}":
                other_levels.add(stated)
                continue
            rank = len(places), (stated is None) == (sigma is None), _folded(path.stem) == stem
            ranked[rank].append(Match(path, stated))
        if not ranked:
            levels = ", ".join(f"{level:g}" for level in sorted(other_levels))
            ending = f" at σ {sigma:g}, only at σ {levels}" if levels else ""
            raise BayesLensError(f"{self.folder.name} has no file for {image.name}{ending}.")
        if len(best := ranked[max(ranked)]) > 1:
            first, second = (match.path.relative_to(self.folder).as_posix() for match in best[:2])
            raise BayesLensError(
                f"{self.folder.name} has several files for {image.name}, such as {first} and {second}."
            )
        return best[0]

    def _belongs_to_another(self, path: Path, image: Path) -> bool:
        """A file "cat_2.png" is not for "cat.jpg" if there is a "cat_2.jpg" too."""
        if image.parent not in self._stems_beside:
            with explaining_os_errors("open", image.parent):
                self._stems_beside[image.parent] = {
                    _folded(each.stem) for each in image.parent.iterdir() if is_image_name(each.name)
                }
        longer = {start for start in _starts(path.stem) if len(start) > len(_folded(image.stem))}
        if path.parent == image.parent:
            longer.discard(_folded(path.stem))
        return bool(longer & self._stems_beside[image.parent])


def open_counterpart(path: Path, image: Image) -> Image:
    """An image file, or a NumPy array with the axes of `image`."""
    if path.suffix.lower() != ".npy":
        return open_image(path)
    try:
        with explaining_os_errors("read", path):
            array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise BayesLensError(f"Cannot read {path} as an array of numbers.") from error
    return Image.from_array(array, image.axes if array.shape == image.shape else None, path=path)


def matching_plane(other: Image, image: Image, index: Index) -> Image:
    """The plane of `other` that goes with one of `image`, in the units of `image` and without alpha.

    Tools save 0 to 1, 8 bits or 16 bits as they please. Of those scales, this takes the one on which the two
    planes are most nearly equally bright.
    """
    name = other.path.name if other.path else "The other image"
    if (other.size, other.stack_shape) != (image.size, image.stack_shape):
        raise BayesLensError(f"{name} is {_describe(other)}, and the image is {_describe(image)}.")
    plane, own = other.plane(index), image.plane(index)
    values = plane.values
    if other.is_colour and not image.is_colour and (values == values[..., :1]).all():
        values = values[..., 0]
    if values.shape != own.values.shape:
        raise BayesLensError(f"{name} is {_describe(other)}, and the image is {_describe(image)}.")
    scales = [1.0]
    if other.dtype != image.dtype or other.dtype.kind == "f":
        fulls = [other.white, np.iinfo(other.dtype.name).max] if other.dtype.kind in "iu" else [other.white]
        scales += [image.white / full for full in fulls]
    if len(set(scales)) > 1:
        light, own_light = (
            abs(float(each.present_values().mean(dtype=float))) if each.present_values().size else 0.0
            for each in (plane, own)
        )
        if light and own_light:
            scales.sort(key=lambda scale: abs(np.log(light * scale / own_light)))
    if scales[0] == 1:
        return replace(plane, source=values, axes=own.axes[: values.ndim], known_white=other.white)
    scaled = values * np.float32(scales[0])
    if plane.missing is not None:
        scaled[plane.missing if plane.missing.shape == scaled.shape else plane.missing[..., 0]] = np.nan
    return Image(scaled, own.axes[: values.ndim], path=other.path, known_white=image.white)


def _describe(image: Image) -> str:
    plane = f"{image.size[1]}×{image.size[0]} {'colour' if image.is_colour else 'grey'}"
    return f"{image.describe_stack()} of {plane}" if image.is_stack else plane


def _folded(name: str) -> str:
    """Equal for names that differ only in case, or in how a system writes accents."""
    return unicodedata.normalize("NFC", name).casefold()


def _starts(stem: str) -> list[str]:
    """The stem "a_b-c" starts with "a", "a_b" and "a_b-c"."""
    stem = _folded(stem)
    return [*(stem[: found.start()] for found in _SEPARATOR.finditer(stem)), stem]


def _stated_sigma(
    ending: str, root: str, folders: tuple[str, ...], image_folders: tuple[str, ...]
) -> tuple[float | None, tuple[str, ...]]:
    """The σ that the end of a file's name or its folders state, and those of the folders that state none."""
    stated, places = _STATED_SIGMA.search(root), []
    for folder in folders:
        found = _STATED_SIGMA.search(folder)
        if found and folder not in image_folders:
            stated = found
        else:
            places.append(folder)
    stated = _STATED_SIGMA.search(ending) or stated
    return float(stated[1]) if stated else None, tuple(places)
