"""Whole photos: which faces they have, what is said of the result, and writing it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import numpy as np
import PIL.Image

from bayeslens.engine.faces.datasets.eye_corrections import is_same_face, read_corrections
from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.photos import PhotoRestorer, find_eyes
from bayeslens.engine.faces.restorer import CAVEAT
from bayeslens.engine.faces.whole.restoring import RestoredPhoto, require_restorable, restore_in_photo
from bayeslens.engine.faces.workflow.options import PhotoOptions
from bayeslens.engine.images import BatchReport, Image, Output, join_alpha, open_image, quantise, run_batch
from bayeslens.engine.jobs import stage
from bayeslens.engine.wording import counted

Region = tuple[slice, slice]

_FIRST_CROP = "-face1"
# In eye distances: half a crop's width and height, and how far its centre lies below the eyes. It holds hair and chin.
_CROP_REACH, _CROP_DROP = np.array([1.7, 2.2]), 0.2


@dataclass(frozen=True)
class Photo:
    """The file `name`, a relative path with "/" below `root`."""

    root: Path
    name: str
    #: The 2×2 eye centres of the faces that are known without a search.
    marked: tuple[np.ndarray, ...] = field(default=(), compare=False)
    #: Those of them that the user has just given, which no saved correction overrules.
    given: tuple[np.ndarray, ...] = field(default=(), compare=False)

    @property
    def path(self) -> Path:
        return self.root / self.name


def photos_of(faces: Iterable[FaceInPhoto]) -> list[Photo]:
    """Each photo once, in order, with all its marked faces."""
    groups: dict[tuple[Path, str], list[FaceInPhoto]] = defaultdict(list)
    for face in faces:
        groups[face.root, face.image].append(face)
    return [
        Photo(
            root,
            name,
            tuple(face.eyes for face in group if face.eyes is not None),
            tuple(face.eyes for face in group if face.eyes is not None and face.eyes_are_final),
        )
        for (root, name), group in groups.items()
    ]


def open_photo(photo: Photo) -> Image:
    return open_image(photo.path).require_plane("Restoring faces")


def with_camera_white(image: Image, restorer: PhotoRestorer | None) -> Image:
    """A dark 16-bit photo that is brightened needs its camera's white, to be shown and written without clipping."""
    white = restorer.white_of(image) if restorer else image.white
    return image if white == image.white else replace(image, known_white=white)


def faces_in(photo: Photo, image: Image, restorer: PhotoRestorer | None) -> list[np.ndarray]:
    """The eyes of the marked faces, then of the others that are found. No correction is applied."""
    found = find_eyes(image, None if photo.marked else restorer)
    return [
        *photo.marked,
        *(eyes for eyes in found if not any(is_same_face(eyes, own) for own in photo.marked)),
    ]


def restore_whole(
    image: Image, eyes: Sequence[np.ndarray], restorer: PhotoRestorer | None, options: PhotoOptions
) -> RestoredPhoto:
    """The result at every strength."""
    return restore_in_photo(
        image, eyes, restorer=restorer, enlarge=options.enlarge, denoise_rest=options.denoise_rest
    )


def head_region(eyes: np.ndarray, size: tuple[int, ...], enlarge: int = 1) -> Region:
    """The rows and columns that hold a head, in a photo of this height and width once it is enlarged."""
    span = eyes[1] - eyes[0]
    centre = eyes.mean(axis=0) + _CROP_DROP * np.array([-span[1], span[0]])
    reach, limits = _CROP_REACH * np.linalg.norm(span), np.array(size[1::-1])
    left, top = enlarge * np.clip(np.rint(centre - reach), 0, limits - 1).astype(int)
    right, bottom = enlarge * np.clip(np.rint(centre + reach) + 1, 1, limits).astype(int)
    return slice(int(top), int(bottom)), slice(int(left), int(right))


def summary(result: RestoredPhoto) -> str:
    """What was done, in a sentence or a few."""
    if not result.faces:
        return " ".join(result.notes)
    total, changed = len(result.faces), sum(face.changed for face in result.faces)
    if changed == total:
        done = f"Restored {counted(total, 'face')}."
    else:
        done = f"Restored {changed} of {counted(total, 'face')}." if changed else "No face was changed."
    return " ".join(dict.fromkeys([done, *(face.note for face in result.faces if face.note), *result.notes]))


def output_names(photos: Sequence[Photo], options: PhotoOptions) -> list[str]:
    """The relative names for `plan_outputs`: of each photo, or of its first face."""
    names = [PurePosixPath(photo.name) for photo in photos]
    return [str(name.with_stem(name.stem + _FIRST_CROP * options.crops)) for name in names]


def write_photo(
    image: Image, result: RestoredPhoto, restorer: PhotoRestorer | None, options: PhotoOptions, output: Output
) -> list[Path]:
    """Write the photo like its source, or each of its faces, to an output that was planned with `output_names`."""
    alpha, record = _enlarged_alpha(image, options.enlarge), _record(result, restorer, options)

    def write(output: Output, region: Region) -> Path:
        pixels = result.at(options.strength, region)
        blank = np.zeros((*pixels.shape[:2], *image.values.shape[2:]), image.dtype)
        like = image.with_pixels(join_alpha(blank, None if alpha is None else alpha[region]))
        return output.write(
            pixels, image if like.size == image.size and options.enlarge == 1 else like, record
        )

    if not options.crops:
        return [write(output, np.s_[:, :])]
    return [
        write(_for_face(output, number), head_region(face.eyes, image.size, options.enlarge))
        for number, face in enumerate(result.faces, 1)
    ]


def export_photos(
    photos: Sequence[Photo],
    outputs: Sequence[Output],
    restorer: PhotoRestorer | None,
    options: PhotoOptions,
    on_done: Callable[[Photo, list[Path], RestoredPhoto], None],
    on_failed: Callable[[str], None] = lambda problem: None,
) -> BatchReport:
    """Restore each photo with its saved corrections, by the blind restorer if no other is given."""
    written: list[Path] = []

    def export(photo: Photo, output: Output) -> Path:
        image = with_camera_white(open_photo(photo), restorer)
        require_restorable(image, options.enlarge)
        output.check(image)
        with stage(0, 0.2):
            found, corrections = faces_in(photo, image, restorer), read_corrections(photo.path)
        for eyes in photo.given:
            corrections = corrections.placing(eyes, found)
        with stage(0.2, 0.8):
            result = restore_whole(image, corrections.applied_to(found), restorer, options)
        paths = write_photo(image, result, restorer, options, output)
        written.extend(paths)
        on_done(photo, paths, result)
        return output.path

    return BatchReport(written, run_batch(photos, outputs, export, on_failed).problems)


def _for_face(output: Output, number: int) -> Output:
    def numbered(path: Path) -> Path:
        return path.with_name(f"-face{number}".join(path.name.rsplit(_FIRST_CROP, 1)))

    return replace(
        output, path=numbered(output.path), tiff_path=output.tiff_path and numbered(output.tiff_path)
    )


def _enlarged_alpha(image: Image, enlarge: int) -> np.ndarray | None:
    if image.alpha is None or enlarge == 1:
        return image.alpha
    size = enlarge * image.size[1], enlarge * image.size[0]
    smooth = PIL.Image.fromarray(image.alpha.astype(np.float32)).resize(size, PIL.Image.Resampling.BILINEAR)
    return quantise(np.asarray(smooth), image.dtype)


def _record(result: RestoredPhoto, restorer: PhotoRestorer | None, options: PhotoOptions) -> str:
    changed = sum(face.changed for face in result.faces)
    if not (changed or options.denoise_rest or options.enlarge > 1):
        return "Left unchanged by BayesLens, which found no face to restore."
    facts = [
        restorer.restorer.method if restorer else "blind",
        counted(changed, "face"),
        f"strength {options.strength:g}",
        *[f"enlarged {options.enlarge} times"] * (options.enlarge > 1),
        *["the rest denoised"] * options.denoise_rest,
    ]
    return f"Restored by BayesLens ({', '.join(facts)}). {CAVEAT}"
