"""The sections of faces.py on the blind restorer. With BAYESLENS_SHEETS set, contact sheets go to that folder."""

import io
import os
from functools import cache, partial
from pathlib import Path

import numpy as np
from face_identity import Lineup
from measure import data_folder, race, verdict
from PIL import Image
from scipy import ndimage

from bayeslens.engine import align_face, denoise, load_face_set, psnr, read_image, restore_photo

# Blur σ, shrink factor, noise σ and JPEG quality; and what a first, smaller network gained on crops like these.
FIRST_GAINS = {(2, 1, 2, None): 2.96, (1.2, 1, 12, 40): 2.12, (0.5, 3, 3, 50): 0.5, (1, 4, 8, 70): 0.64}
CROP, CROP_EYES = (128, 112), np.array([[31.5, 47.5], [79.5, 47.5]])
_SHEET_FACES = 14


@cache
def faces_of(name):
    return load_face_set(data_folder() / name, colour=False)


def score(originals, estimates):
    return np.mean([min(psnr(*pair, 255), 99) for pair in zip(originals, estimates, strict=True)])


def contact_sheet(name, rows):
    if folder := os.environ.get("BAYESLENS_SHEETS"):
        step = max(len(rows[0]) // _SHEET_FACES, 1)
        sheet = np.vstack([np.hstack(row[::step][:_SHEET_FACES]) for row in rows])
        Image.fromarray(sheet.clip(0, 255).round().astype(np.uint8)).save(Path(folder) / f"{name}.png")


def resized(image, size, method=Image.Resampling.BICUBIC, box=None):
    planes = np.atleast_3d(image).astype(np.float32).transpose(2, 0, 1)
    planes = [
        Image.fromarray(np.ascontiguousarray(plane)).resize(size[::-1], method, box) for plane in planes
    ]
    return np.dstack(planes).reshape(*size, *image.shape[2:])


def as_bytes(image):
    return image.clip(0, 255).round().astype(np.uint8)


def spoiled(image, blur, shrink, noise, quality, seed=0, enlarged=True):
    """Blurred, shrunk by a box, given noise, compressed, and enlarged again by a cubic."""
    size = image.shape[:2]
    small = ndimage.gaussian_filter(image.astype(np.float32), blur, axes=(0, 1))
    small = resized(small, tuple(round(side / shrink) for side in size), Image.Resampling.BOX)
    small = as_bytes(small + noise * np.random.default_rng(seed).standard_normal(small.shape))
    if quality:
        file = io.BytesIO()
        Image.fromarray(small).save(file, "JPEG", quality=quality)
        small = np.asarray(Image.open(file))
    return as_bytes(resized(small, size)) if enlarged else small


@cache
def crops_of(name):
    """Unturned crops with 48 pixels between the eyes; those of imm are in colour."""
    crops = []
    for source in faces_of(name).sources:
        photo = np.asarray(Image.open(source.path).convert("RGB" if name == "imm" else "L"))
        margin = 64
        photo = np.pad(photo, [(margin, margin), (margin, margin), (0, 0)][: photo.ndim], "edge")
        scale = np.linalg.norm(source.eyes[1] - source.eyes[0]) / 48
        corner = source.eyes.mean(axis=0) + margin + 0.5 - scale * (CROP_EYES.mean(axis=0) + 0.5)
        box = (*corner, *(corner + scale * np.array(CROP[::-1])))
        crops.append(as_bytes(resized(photo, CROP, Image.Resampling.LANCZOS, box)))
    return np.stack(crops)


def one_of_each(name):
    """The places of 40 faces: for imm, one of each person, with the four shots in turn."""
    return np.array([4 * person + person % 4 for person in range(40)] if name == "imm" else range(40))


def lineup_of(name, originals, eyes):
    return Lineup(originals, eyes, np.array(faces_of(name).subjects) if name == "imm" else None)


def same_person(label, lineup, places, inputs, results):
    (before, far), (after, near) = (lineup.judge(faces, places) for faces in (inputs, results))
    verdict(f"{label}: matched of {len(places)} (distance {far:.3f} to {near:.3f})", after, at_least=before)


def blind():
    for name in ("imm", "bioid"):
        places, rows = one_of_each(name), []
        originals, lineup = crops_of(name)[places], lineup_of(name, crops_of(name), CROP_EYES)
        for faults, first_gain in FIRST_GAINS.items():
            inputs = [spoiled(face, *faults, seed=at) for at, face in enumerate(originals)]
            results = [restore_photo(face) for face in inputs]
            missed = sum(map(np.array_equal, inputs, results))
            before, after = score(originals, inputs), score(originals, results)
            label = f"{name}, {faults}"
            verdict(
                f"{label}: {before:.2f} to {after:.2f} dB, {missed} not found; gain",
                after - before,
                at_least=first_gain + 0.5 if name == "imm" else 0,
            )
            same_person(label, lineup, places, inputs, results)
            rows += [inputs, results]
        contact_sheet(f"blind-{name}", [*rows, originals])


def good_photos():
    for name in ("imm", "bioid"):
        places = one_of_each(name)
        crops = crops_of(name)[places]
        photos = [
            (read_image(faces_of(name).sources[at].path), faces_of(name).sources[at].eyes) for at in places
        ]
        pairs = {"crops": [(crop, restore_photo(crop)) for crop in crops]}
        pairs["whole photos"] = [(photo, restore_photo(photo)) for photo, _ in photos]
        pairs["their faces"] = [
            [face_of(image, eyes) for image in pair]
            for pair, (_, eyes) in zip(pairs["whole photos"], photos, strict=True)
        ]
        for kind, found in pairs.items():
            scores = [min(psnr(*pair, 255), 99) for pair in found]
            verdict(
                f"{name}, {kind} against themselves (least {min(scores):.1f}), dB",
                np.mean(scores),
                at_least=42,
            )
    for path in sorted((data_folder() / "groups").glob("*.jpg")):
        photo = read_image(path)
        verdict(
            f"{path.name} against itself, dB", min(psnr(photo, restore_photo(photo), 255), 99), at_least=42
        )


def face_of(photo, eyes):
    """The photo's own pixels from the brow to the chin."""
    (x, y), distance = eyes.mean(axis=0), np.linalg.norm(eyes[1] - eyes[0])
    top, bottom, left, right = (
        (np.array([y, y, x, x]) + distance * np.array([-1, 1.7, -1.1, 1.1])).clip(0).astype(int)
    )
    return photo[top:bottom, left:right]


def sizes():
    """Whole imm photos at several sizes, and enlarged. The simplest alternatives are `denoise` and a cubic."""
    sources = [faces_of("imm").sources[at] for at in one_of_each("imm")[::3]]
    photos = [read_image(source.path) for source in sources]

    def on_faces(originals, images, scale):
        eyes = [(source.eyes + 0.5) * scale - 0.5 for source in sources]
        return score(*(map(face_of, stack, eyes) for stack in (originals, images)))

    for shrink in (5, 2, 1):
        originals = [
            as_bytes(resized(photo, (480 // shrink, 640 // shrink), Image.Resampling.LANCZOS))
            for photo in photos
        ]
        inputs = [spoiled(photo, 2 / shrink**0.7, 1, 8, 50) for photo in originals]
        before, denoised, after = (
            on_faces(originals, images, 1 / shrink)
            for images in (inputs, [denoise(photo).image for photo in inputs], map(restore_photo, inputs))
        )
        verdict(
            f"1/{shrink} of the size: input {before:.2f}, denoised {denoised:.2f}; dB",
            after,
            at_least=denoised,
        )
    for zoom in (2, 4):
        for faults in ((0, zoom, 0, None), (zoom / 2, zoom, 4, 70)):
            small = [spoiled(photo, *faults, enlarged=False) for photo in photos]
            cubic = [resized(photo, (480, 640)) for photo in small]
            results = [restore_photo(photo, enlarge=zoom) for photo in small]
            before, after = (on_faces(photos, images, 1) for images in (cubic, results))
            verdict(f"{faults} enlarged: a cubic {before:.2f}; dB", after, at_least=before)
        shown = partial(align_face, size=(260, 184))
        rows = [
            [shown(image, source.eyes)[0] for image, source in zip(row, sources, strict=True)]
            for row in (cubic, results, photos)
        ]
        contact_sheet(
            f"enlarged-{zoom}",
            [[np.dstack([np.atleast_3d(face)] * 3)[..., :3] for face in row[:8]] for row in rows],
        )


def six_faces():
    """1920×1080, of six imm photos with about 100 pixels between the eyes."""
    sources = [faces_of("imm").sources[at] for at in (0, 9, 16, 25, 32, 41)]
    tiles = [
        resized(np.asarray(Image.open(source.path).convert("RGB")), (540, 720))[:, 40:680]
        for source in sources
    ]
    return spoiled(np.vstack([np.hstack(tiles[:3]), np.hstack(tiles[3:])]), 1.5, 1, 8, 70)


def photo_speed():
    """The peer is the nonlocal filter, which was the default denoiser of the first release."""
    photo = six_faces()
    times = race(
        {"restore": partial(restore_photo, photo), "peer": partial(denoise, photo, method="nonlocal")}, 2
    )
    verdict(
        f"six faces in 2 megapixels ({times['restore']:.2f} s) over the nonlocal filter ({times['peer']:.2f} s)",
        times["restore"] / times["peer"],
        at_most=1,
    )
