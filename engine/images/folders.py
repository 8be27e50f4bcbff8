"""Finding the images among the paths that a user gives."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike, explaining_os_errors
from bayeslens.engine.images.suffixes import is_image_name

_DIGITS = re.compile("[0-9]+")


def list_images(folder: PathLike) -> list[str]:
    """The names of a folder's images, in the order of a file manager: 2 before 10, whatever the case."""
    with explaining_os_errors("open", folder), os.scandir(folder) as entries:
        names = [entry.name for entry in entries if is_image_name(entry.name) and entry.is_file()]
    return sorted(sorted(names), key=lambda name: _DIGITS.sub(lambda run: run[0].zfill(20), name.lower()))


def find_images(paths: Iterable[PathLike]) -> list[Path]:
    """Each folder's images and each other path as it stands, once."""
    found: list[Path] = []
    folders = []
    for path in map(Path, paths):
        with explaining_os_errors("open", path):
            is_folder = path.is_dir()
        if is_folder:
            folders.append(str(path))
            found += [path / name for name in list_images(path)]
        else:
            found.append(path)
    if not found:
        raise BayesLensError(f"There are no images in {', '.join(folders)}.")
    return list(dict.fromkeys(found))


def output_paths(inputs: Sequence[Path], folder: Path, suffix: str | None = None) -> list[Path]:
    """A distinct name in `folder` for each input. Without a `suffix`, TIFF stays TIFF and the rest become PNG."""

    def ending(path: Path) -> str:
        return suffix or (path.suffix if path.suffix.lower() in (".png", ".tif", ".tiff") else ".png")

    plain = Counter((path.stem + ending(path)).casefold() for path in inputs)
    taken: set[str] = set()
    outputs = []
    for path in inputs:
        shared = plain[(path.stem + ending(path)).casefold()] > 1 and path.suffix != ending(path)
        stem = path.name if shared else path.stem
        name, copies = stem + ending(path), 1
        while name.casefold() in taken:
            copies += 1
            name = f"{stem} ({copies}){ending(path)}"
        taken.add(name.casefold())
        outputs.append(folder / name)
    return outputs
