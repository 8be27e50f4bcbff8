"""Which faces of an export go in which file, and how a file names their images."""

import itertools
import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.documents import SMALL_FILE
from bayeslens.engine.landmarks.formats import SUFFIXES, formats_with
from bayeslens.engine.landmarks.formats.entry import Entry, by_image
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.image_index import folded, stem
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.locate import (
    ImageFinder,
    base_name,
    path_parts,
    shared_start,
)


def arrange(entries: list[Entry], form: Format, target: Path) -> dict[Path, list[Entry]]:
    """The entries of each file. In a folder, the files mirror the tree of the images."""
    is_file = not target.is_dir() and (
        target.suffix.lower() in SUFFIXES or (form.one_file_per == "set" and bool(target.suffix))
    )
    if form.one_file_per == "set":
        return {target if is_file else target / f"landmarks{form.suffix}": entries}
    groups = by_image(entries)
    names = _names_in_tree(groups, form)
    stems = {image: stem(name) if is_image_name(base_name(name)) else name for image, name in names.items()}
    stem_uses, name_uses = Counter(map(folded, stems.values())), Counter(map(folded, names.values()))
    files: dict[Path, list[Entry]] = {}
    present = ImageFinder(target)
    for image, group in groups.items():
        if name_uses[folded(names[image])] > 1:
            raise BayesLensError(
                f"Two images are both named {names[image]}; choose a format with one file for all."
            )
        # Beside a.jpg and a.png, a.pts could belong to either, though only one has a face.
        shared = stem_uses[folded(stems[image])] > 1 or len(present.owners(stems[image] + form.suffix)) > 1
        name = names[image] if shared else stems[image]
        parts = [group] if form.one_file_per == "image" else [[entry] for entry in group]
        for number, part in enumerate(parts, 1):
            file = target / f"{name}{f'.face{number}' if number > 1 else ''}{form.suffix}"
            if files.setdefault(file, part) is not part:
                raise BayesLensError(
                    f"Two faces would both go in {file}; choose a format with one file for all."
                )
    if not is_file:
        return files
    if len(files) > 1:
        raise BayesLensError(
            f"These faces need {len(files):,} {form.suffix} files, so give a folder, not {target}."
        )
    return {target: entries}


def _names_in_tree(images: Iterable[str], form: Format) -> dict[str, str]:
    """Each image's path below the export's folder. No name from a file leads out of it."""
    parts = {image: list(map(_safe_name, path_parts(image))) or ["face"] for image in images}
    elsewhere = [
        image for image in parts if PureWindowsPath(image).anchor or ".." in PureWindowsPath(image).parts
    ]
    # A path from elsewhere keeps only the folders that tell its images apart.
    shared = shared_start(parts[image][:-1] for image in elsewhere)
    parts |= {image: parts[image][shared:] for image in elsewhere}
    return {
        image: f"{form.folder_for('/'.join(path[:-1]))}/{path[-1]}".lstrip("/")
        for image, path in parts.items()
    }


def _safe_name(part: str) -> str:
    name = "".join("_" if letter < " " or letter == ":" else letter for letter in part)
    try:
        os.fsencode(name)
    except UnicodeError:
        name = name.encode(errors="replace").decode()
    return name.lstrip(".") or "face"


def linked(entries: Sequence[Entry], form: Format, folder: Path) -> list[Entry]:
    """The entries, with their images named as a file in `folder` should name them."""
    if not form.links_image:
        return list(entries)
    real_folder = folder.resolve()
    links = {image: _link(group[0], form, real_folder) for image, group in by_image(entries).items()}
    return [replace(entry, image=links[entry.image]) for entry in entries]


def _link(entry: Entry, form: Format, folder: Path) -> str:
    if entry.path is None:
        return entry.image if form.one_file_per == "set" else base_name(entry.image)
    # An export among copies of the images names the copies.
    parts = path_parts(entry.image)[:-1] if form.one_file_per == "set" else []
    if (folder / (near := "/".join([*parts, entry.path.name]))).exists():
        return near
    with suppress(ValueError):  # On Windows, the two may be on different drives.
        return Path(os.path.relpath(entry.path.parent.resolve() / entry.path.name, folder)).as_posix()
    return entry.path.absolute().as_posix()


def further_faces(files: Collection[Path]) -> list[Path]:
    """Files of further faces of the same images from an earlier export, which would be read back with this one."""
    found = []
    for first in files:
        for number in itertools.count(2):
            further = first.with_name(f"{first.stem}.face{number}{first.suffix}")
            if further not in files:
                if not further.exists():
                    break
                found.append(further)
    return found


def others(target: Path, files: Sequence[Path], form: Format) -> list[Path]:
    """Files of this format that are in the export's folder already, and that the export does not touch."""
    own, found = {folded(str(file)) for file in files}, []
    # Subfolders are searched only where they may mirror a tree: the folder may be the user's home.
    is_tree = any(file.parent != target for file in files)
    for folder, subfolders, names in os.walk(target):
        subfolders[:] = [name for name in subfolders if name[0] != "." and (is_tree or folder == str(target))]
        paths = (
            Path(folder, name)
            for name in sorted(names)
            if name.lower().endswith(form.suffix) and name[0] != "."
        )
        found += [path for path in paths if folded(str(path)) not in own and _is_in_format(path, form)]
    return found


def _is_in_format(path: Path, form: Format) -> bool:
    if all(other.read is form.read for other in formats_with(form.suffix)):
        return True
    with suppress(BayesLensError):
        return form.recognises(LandmarkFile(path, SMALL_FILE, ImageFinder(path.parent, ())))
    return False


def common_folder(files: Sequence[Path]) -> Path:
    return Path(*files[0].parts[: shared_start(file.parent.parts for file in files)])
