"""Restoring the faces whose eyes are known, in their photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bayeslens.engine.errors import BayesLensError, require_number
from bayeslens.engine.faces.alignment import Alignment
from bayeslens.engine.faces.blind.assistant import ALONE, Assistant
from bayeslens.engine.faces.blind.surroundings import Window, restore_enlarged, within
from bayeslens.engine.faces.limits import MAX_FACES_IN_PHOTO, MAX_PHOTO_PIXELS
from bayeslens.engine.faces.photos import PhotoRestorer
from bayeslens.engine.faces.resampling import channels_first, resampled, to_levels
from bayeslens.engine.faces.whole.blending import head_weight, head_window, with_crop
from bayeslens.engine.images import Image
from bayeslens.engine.jobs import in_stages, parallel_map, stage, thread_count

ENLARGEMENTS = (1, 2, 4)
NO_FACE = "No face was found, so the photo is left as it is."
NO_FACE_TO_RESTORE = "No face was found, so none is restored."
UNFAMILIAR_FACE = (
    "A face that does not look like those of the learned camera is restored without that camera."
)
OUTSIDE = "A face that lies outside the photo cannot be restored."
TONE_UNDONE = (
    "The camera's tone curve is undone in the whole photo, so that the faces match their surroundings."
)
# A head with more pixels than this is spread over the cores tile by tile; smaller ones take a core each.
_LARGE_HEAD = 1_000_000


@dataclass(frozen=True, eq=False)
class RestoredFace:
    eyes: np.ndarray  # 2×2, in the photo as it was given.
    changed: bool = True
    note: str = ""  # A sentence that says why it was not, or not as was asked.


@dataclass(frozen=True, eq=False)
class RestoredPhoto:
    """`before` and `after` are floats in the photo's units, H×W or H×W×3 without alpha, and both enlarged."""

    before: np.ndarray
    after: np.ndarray
    faces: tuple[RestoredFace, ...]
    #: Sentences about the whole photo.
    notes: tuple[str, ...] = ()

    def at(self, strength: float, region: Window = (slice(None), slice(None))) -> np.ndarray:
        """A new array of the `region`, from `before` at a strength of 0 to `after` at 1."""
        require_number("The strength", strength, 0, 1)
        if strength == 1:
            return self.after[region].copy()
        mixed = self.after[region] - self.before[region]
        mixed *= strength
        mixed += self.before[region]
        return mixed


def restore_in_photo(
    photo: Image,
    eyes: Sequence[np.ndarray],
    *,
    restorer: PhotoRestorer | None = None,
    enlarge: int = 1,
    denoise_rest: bool = False,
) -> RestoredPhoto:
    """Restore the face at each 2×2 pair of `eyes`, with the blind restorer or with a learned one."""
    require_restorable(photo, enlarge)
    if len(eyes) > MAX_FACES_IN_PHOTO:
        raise BayesLensError(
            f"There are {len(eyes):,} faces, and the limit is {MAX_FACES_IN_PHOTO:,} in a photo."
        )
    white = restorer.white_of(photo) if restorer else photo.white
    source = _Source(photo, white, enlarge)
    with stage(0, 0.1, "Restoring faces"):
        heads = [_Head.of(source, np.asarray(pair, float), restorer) for pair in eyes]
    changed = [head for head in heads if head.face.changed]
    toned = next(
        (head.assistant for head in changed if head.assistant and head.assistant.inverse_tone is not None),
        None,
    )
    if toned:  # Its neighbours show that an unfamiliar face came through the same curve.
        changed = [replace(head, assistant=toned) for head in changed]
    notes = [] if heads else [NO_FACE_TO_RESTORE if denoise_rest or enlarge > 1 else NO_FACE]

    before = source.enlarged(photo.values)
    middle = 0.7 if denoise_rest else 0.1
    with stage(0.1, middle):
        after = _rest(source, toned, denoise_rest)
    after = before.copy() if after is None else after
    with stage(middle, 1, "Restoring faces"):
        _blend_in(after, changed, source)
    return RestoredPhoto(
        before, after, tuple(head.face for head in heads), (*notes, *[TONE_UNDONE] * bool(toned))
    )


def require_restorable(photo: Image, enlarge: int) -> None:
    photo.require_plane("Restoring faces")
    if not isinstance(enlarge, int | np.integer) or enlarge not in ENLARGEMENTS:
        raise BayesLensError(f"A photo can be enlarged 1, 2 or 4 times, not {enlarge!r}.")
    pixels = photo.size[0] * photo.size[1] * int(enlarge) ** 2
    if pixels > MAX_PHOTO_PIXELS:
        raise BayesLensError(
            f"The result would have {pixels / 1e6:,.0f} megapixels, and the limit is {MAX_PHOTO_PIXELS // 10**6}: "
            f"{'enlarge the photo less, or crop it' if enlarge > 1 else 'crop the photo'}."
        )


class _Source:
    """A photo, and the ways between its own units and planes from 0 to 255."""

    def __init__(self, photo: Image, white: float, zoom: int) -> None:
        self.photo, self.white, self.zoom = photo, white, int(zoom)
        self._limits = min(float(photo.values.min()), 0), max(float(photo.values.max()), white)
        self._dtype = np.result_type(photo.dtype, np.float32)

    def planes(self, window: Window = (slice(None), slice(None))) -> np.ndarray:
        return channels_first(to_levels(self.photo.values[window], self.white)[None])[0]

    def pixels(self, planes: np.ndarray) -> np.ndarray:
        pixels = planes[0] if len(planes) == 1 else np.moveaxis(planes, 0, 2)
        return self.clip(np.multiply(pixels, self.white / 255, dtype=self._dtype, order="C"))

    def clip(self, pixels: np.ndarray) -> np.ndarray:
        """In place, to black and white, or to what the photo holds beyond them."""
        return pixels.clip(*self._limits, out=pixels)

    def enlarged(self, pixels: np.ndarray) -> np.ndarray:
        """As a new array of floats."""
        if self.zoom == 1:
            return pixels.astype(self._dtype)
        size = self.zoom * pixels.shape[0], self.zoom * pixels.shape[1]
        enlarged = np.empty((*size, np.atleast_3d(pixels).shape[2]), self._dtype)

        def enlarge(channel: int) -> None:
            plane = np.ascontiguousarray(np.atleast_3d(pixels)[..., channel], np.float32)
            enlarged[..., channel] = resampled(plane[None], size)[0].clip(*self._limits)

        parallel_map(enlarge, range(enlarged.shape[2]))
        return enlarged.reshape(*size, *pixels.shape[2:])


@dataclass(frozen=True, eq=False)
class _Head:
    face: RestoredFace
    window: Window
    #: What a learned restorer's own model makes of the aligned face, C×H×W.
    learned: np.ndarray | None = None
    assistant: Assistant | None = ALONE

    @classmethod
    def of(cls, source: _Source, eyes: np.ndarray, restorer: PhotoRestorer | None) -> "_Head":
        Alignment.from_eyes(eyes)
        window = head_window(eyes, source.photo.size)
        if not source.photo.values[window].size:
            return cls(RestoredFace(eyes, False, OUTSIDE), window)
        if restorer is None:
            return cls(RestoredFace(eyes), window)
        if restorer.restorer.method == "unchanged":
            return cls(RestoredFace(eyes, False, restorer.restorer.reason), window)
        learned, eyes_used = restorer.unassisted(source.photo, eyes)
        if learned is None:
            return cls(RestoredFace(eyes, note=UNFAMILIAR_FACE), window)
        return cls(RestoredFace(eyes_used), window, learned, restorer.restorer.assistant)

    def overlaps(self, other: "_Head") -> bool:
        return all(
            a.start < b.stop and b.start < a.stop for a, b in zip(self.window, other.window, strict=True)
        )


def _rest(source: _Source, toned: Assistant | None, denoised: bool) -> np.ndarray | None:
    """What lies between the faces, if it is not the photo itself."""
    if not (toned or denoised):
        return None
    planes = source.planes()
    if denoised:
        from bayeslens.engine.denoising.api import denoise

        # Bytes that were widened go back to bytes, since the denoiser takes their rounding and clipping into account.
        whole = bool((planes == planes.clip(0, 255).round()).all())
        pixels = np.moveaxis(planes.astype(np.uint8) if whole else planes / np.float32(255), 0, 2)
        planes = channels_first(denoise(pixels).image[None])[0] * np.float32(1 if whole else 255)
    return source.enlarged(source.pixels(toned.untoned(planes) if toned else planes))


def _blend_in(after: np.ndarray, heads: list[_Head], source: _Source) -> None:
    zoom = source.zoom

    def place(head: _Head) -> Window:
        rows, columns = (slice(zoom * span.start, zoom * span.stop) for span in head.window)
        return rows, columns

    def change(head: _Head) -> np.ndarray:
        restored = source.pixels(_restored(head, source))
        neighbours = [other.face.eyes for other in heads if other is not head and head.overlaps(other)]
        own, *others = map(partial(within, window=head.window, zoom=zoom), [head.face.eyes, *neighbours])
        restored -= after[place(head)]
        np.atleast_3d(restored)[:] *= head_weight(own, others, restored.shape[:2])[..., None]
        return restored

    large = any(after[place(head)].size > _LARGE_HEAD * np.atleast_3d(after).shape[2] for head in heads)
    if large and len(heads) < 2 * thread_count():
        changes = []
        for head, step in in_stages(heads):
            with step:
                changes.append(change(head))
    else:
        changes = parallel_map(change, heads)
    for head, difference in zip(heads, changes, strict=True):
        after[place(head)] += difference
    for head in heads:
        source.clip(after[place(head)])


def _restored(head: _Head, source: _Source) -> np.ndarray:
    """The planes of the head's window, enlarged."""
    planes, zoom, assistant = source.planes(head.window), source.zoom, head.assistant
    if assistant:
        planes = restore_enlarged(assistant.untoned(planes), within(head.face.eyes, head.window), zoom)
    else:
        planes = resampled(planes, (zoom * planes.shape[1], zoom * planes.shape[2]))
    if head.learned is None:
        return planes
    size = head.learned.shape[1], head.learned.shape[2]
    alignment, crop = Alignment.from_eyes(within(head.face.eyes, head.window, zoom), size), head.learned
    if assistant:
        blind = np.stack([alignment.cut(plane) for plane in planes])
        crop = assistant.joined(crop[None], blind[None], alignment.fineness / zoom)[0]
    return with_crop(planes, crop, alignment, keep_detail=assistant is not None)
