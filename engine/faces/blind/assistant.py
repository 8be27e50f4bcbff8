"""The blind restorer's part in a learned one.

The two err differently: one knows the camera, and the other knows far more about faces. So a mixture beats both.
"""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.faces.alignment import DEFAULT_SIZE
from bayeslens.engine.faces.blind.network import restore_aligned
from bayeslens.engine.faces.layout import Field, Layout
from bayeslens.engine.faces.resampling import gaussian_blur, resize, with_channels

# σ in pixels of a face of the default size. What is broader is light and skin tone, on which it has no say.
_LIGHT_BLUR = 8
# In a finer photo it sees what the aligned crop has lost, and its odds grow by this power. Set by trial on IMM.
_FINENESS_POWER = 3


@dataclass(frozen=True, eq=False)
class Assistant:
    #: The blind restorer's share in the detail of a result, from 0 to 1.
    share: float
    #: For each of the camera's channels, the light behind evenly spaced levels from 0 to 256, if it bends them.
    inverse_tone: np.ndarray | None = None
    #: Whether all the detail is its own where it can work on the face's photo.
    leads_in_photos: bool = False

    def untoned(self, planes: np.ndarray) -> np.ndarray:
        """(…, C, H, W) planes with the camera's tone curve undone."""
        if self.inverse_tone is None:
            return planes
        tables = self.inverse_tone
        if len(tables) != planes.shape[-3]:
            tables = np.broadcast_to(tables.mean(axis=0), (planes.shape[-3], tables.shape[1]))
        entries = (planes * (tables.shape[1] / 256) + 0.5).clip(0, tables.shape[1] - 1).astype(np.int16)
        return np.stack([table[entries[..., at, :, :]] for at, table in enumerate(tables)], axis=-3)

    def restore(self, degraded: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """The blind restorer's results at `size`, for N×C×H×W aligned faces."""
        return restore_aligned(resize(self.untoned(degraded), size))

    def joined(self, learned: np.ndarray, blind: np.ndarray, fineness: float | None = None) -> np.ndarray:
        """The mixture of two stacks. If the blind one was restored in a photo, give that photo's `fineness`."""
        share = self.share
        if fineness is not None:
            weight = share * max(fineness, 1) ** _FINENESS_POWER
            share = 1 if self.leads_in_photos else weight / (weight + 1 - share)
        return learned + np.float32(share) * disagreement(learned, blind)


#: With no learned camera to share the work.
ALONE = Assistant(1)


def disagreement(learned: np.ndarray, blind: np.ndarray) -> np.ndarray:
    """The detail of `blind` less that of `learned`, in grey unless both N×C×H×W stacks have colour."""
    channels = min(learned.shape[1], blind.shape[1])
    difference = with_channels(blind, channels) - with_channels(learned, channels)
    return difference - gaussian_blur(difference, _LIGHT_BLUR * learned.shape[2] / DEFAULT_SIZE[0])


ASSISTANT_LAYOUT = Layout(
    Assistant,
    share=Field("share", float),
    inverse_tone=Field("inverse_tone", np.ndarray, None),
    leads_in_photos=Field("leads_in_photos", bool, False),
)
