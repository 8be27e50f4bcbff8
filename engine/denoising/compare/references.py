"""Finding the reference of a real noisy image by its name."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import is_image_name
from bayeslens.engine.jobs import checkpoint

# As the sets of Nam and of Xu, SIDD, RENOIR and others name their pairs.
_USUAL_RULES = (
    *(("_real", "_mean"), ("NOISY", "GT"), ("Noisy", "Reference")),
    *(("noisy", clean) for clean in ("clean", "gt", "reference")),
)
# A rule that fits none of this many names is not the folder's.
_NAMES_TRIED = 2000


def pair_by_name(images: Sequence[Path], noisy: str, clean: str) -> dict[Path, Path]:
    """Each image's reference, for those that have one: the file whose path has `clean` in place of `noisy`.

    The last occurrence is replaced, which may be in a folder's name. The reference may have another suffix.
    With an empty `noisy`, `clean` is added to the end of the name.
    """
    if noisy == clean:
        raise BayesLensError("The two parts of the naming rule must differ, as _real and _mean do.")
    listing, pairs = cache(_images_by_stem), {}
    for image in images:
        checkpoint()
        if wanted := _renamed(image, noisy, clean):
            folder, stem = os.path.split(wanted)
            found = listing(folder).get(stem, [])
            found = [name for name in found if name == stem + image.suffix] or found
            if len(found) > 1:
                raise BayesLensError(
                    f"Both {found[0]} and {found[1]} could be the reference of {image.name}."
                )
            if found:
                pairs[image] = Path(folder, found[0])
    if not pairs:
        raise BayesLensError(
            f"No image has “{noisy}” in its name and a reference with “{clean}” in its place."
        )
    return pairs


def guess_rule(images: Sequence[Path]) -> tuple[str, str] | None:
    """The usual naming rule that pairs most of these images with each other, if any pairs some."""
    stems = {os.path.splitext(image)[0] for image in images}  # noqa: PTH122
    counts = {
        rule: sum(_renamed(image, *rule) in stems for image in images[-_NAMES_TRIED:])
        for rule in _USUAL_RULES
    }
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _renamed(image: Path, noisy: str, clean: str) -> str | None:
    """The reference's path, without its suffix."""
    stem = os.path.splitext(image)[0]  # noqa: PTH122
    before, found, after = stem.rpartition(noisy) if noisy else (stem, " ", "")
    return before + clean + after if found else None


def _images_by_stem(folder: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in sorted(os.listdir(folder or ".")) if os.path.isdir(folder or ".") else ():  # noqa: PTH112, PTH208
        if is_image_name(name):
            found.setdefault(name.rpartition(".")[0], []).append(name)
    return found
