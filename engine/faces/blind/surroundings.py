"""Restoring a face on its photo's own pixels, where noise and JPEG blocks are still as the camera left them."""

from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.faces.alignment import Alignment, eye_places
from bayeslens.engine.faces.blind.assistant import ALONE, Assistant
from bayeslens.engine.faces.blind.network import LARGEST_EYE_DISTANCE, STRIDE, restore_blind
from bayeslens.engine.faces.resampling import channels_first, channels_last, resampled, resize, to_levels

Window = tuple[slice, slice]

_MARGIN = 0.2  # In eye distances, round the aligned crop.
# A face is enlarged before it is restored until this many pixels lie between its eyes, and further afterwards.
_MOST_ENLARGED = 0.8 * LARGEST_EYE_DISTANCE
# The grain of IMM's good photos, in levels, and their eye distance in pixels. Smaller faces show less of either.
_FAINT_CHANGE, _FINE_FACE = 4.4, 100


def window_round(points: np.ndarray, margin: float, size: tuple[int, ...]) -> Window:
    """The pixels of a photo round K×2 points. It starts on JPEG's grid, and is empty if they lie outside."""
    first = (np.floor((points.min(axis=0) - margin) / STRIDE) * STRIDE)[::-1].clip(0, size)
    last = (np.ceil((points.max(axis=0) + margin + 1) / STRIDE) * STRIDE)[::-1].clip(0, size)
    return slice(int(first[0]), int(last[0])), slice(int(first[1]), int(last[1]))


def within(points: np.ndarray, window: Window, zoom: float = 1) -> np.ndarray:
    """Points of a photo, in the pixels of an enlarged window."""
    return (points - (window[1].start, window[0].start) + 0.5) * zoom - 0.5


def restore_enlarged(planes: np.ndarray, eyes: np.ndarray, zoom: int) -> np.ndarray:
    """C×H×W planes from 0 to 255, with the 2×2 `eyes`, restored at `zoom` times their size: 1, 2, 4 or so on."""
    first, (height, width) = zoom, planes.shape[1:]
    while first > 1 and first * np.linalg.norm(eyes[1] - eyes[0]) > _MOST_ENLARGED:
        first //= 2
    restored = restore_blind(resampled(planes, (first * height, first * width)), (eyes + 0.5) * first - 0.5)
    return (
        resampled(restored, (zoom * height, zoom * width)) if zoom > 1 else _sparing(planes, restored, eyes)
    )


def _sparing(planes: np.ndarray, restored: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """Where all that would change is as faint as a good photo's pores and grain, most of it is left."""
    distance, change = float(np.linalg.norm(eyes[1] - eyes[0])), restored - planes
    rows, columns = window_round(eyes, 0.6 * distance, planes.shape[1:])
    power = float(np.mean(change[:, rows, columns] ** 2)) if change[:, rows, columns].size else 0.0
    faint = _FAINT_CHANGE * min(distance / _FINE_FACE, 1)
    return planes + np.float32(power**3 / (power**3 + faint**6)) * change


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The part of a photo from which an aligned face is cut, and its `alignment` within that part."""

    pixels: np.ndarray
    white: float
    alignment: Alignment

    @classmethod
    def of(cls, photo: np.ndarray, white: float, alignment: Alignment) -> "Surroundings | None":
        """None if the face lies outside the photo."""
        window = window_round(alignment.corners, _MARGIN * abs(alignment.frame.span), photo.shape[:2])
        if not photo[window].size:
            return None
        frame = alignment.frame
        moved = replace(frame, centre=frame.centre - complex(window[1].start, window[0].start))
        return cls(photo[window].copy(), white, replace(alignment, frame=moved))

    def assisted(self, learned: np.ndarray, assistant: Assistant) -> np.ndarray:
        """A learned C×H×W face, joined with the one that is cut out after the blind restorer has done its work."""
        size = self.alignment.size
        eyes = self.alignment.to_photo(eye_places(size))
        zoom = 2 ** int(np.clip(np.rint(-np.log2(self.alignment.fineness)), 0, 2))
        planes = assistant.untoned(channels_first(to_levels(self.pixels, self.white)[None])[0])
        restored = channels_last(restore_enlarged(planes, eyes, zoom)[None])[0]
        blind = Alignment.from_eyes((eyes + 0.5) * zoom - 0.5, size).cut(restored)
        return assistant.joined(learned[None], channels_first(blind[None]), self.alignment.fineness)[0]


def restore_alone(face: np.ndarray, size: tuple[int, ...], around: Surroundings | None = None) -> np.ndarray:
    """An aligned C×H×W face at `size`, by the blind restorer alone: in its photo, if that is known."""
    plain = resize(face[None], size)[0]
    if around:
        restored = around.assisted(plain, ALONE)
    else:
        blind = restore_enlarged(plain, eye_places((size[0], size[1])), 1)
        restored = ALONE.joined(plain[None], blind[None])[0]
    return restored.clip(min(plain.min(), 0), max(plain.max(), 255))
