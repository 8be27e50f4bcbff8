"""Which tiles to render first."""

import numpy as np

from bayeslens.engine.denoising.tiles import Tile

# A step of a drag renders about this many pixels of a large image, which keeps it moving.
_PREVIEW_PIXELS = 500_000


def nearest_first(tiles: list[Tile], focus: Tile | None) -> list[Tile]:
    def distance(tile: Tile) -> float:
        pairs = zip(tile, focus or tile, strict=True)
        return sum((a.start + a.stop - b.start - b.stop) ** 2 for a, b in pairs)

    return sorted(tiles, key=lambda tile: (not _overlap(tile, focus), distance(tile)))


def first_view(tiles: list[Tile], focus: Tile | None, preview: bool) -> list[Tile]:
    """The visible tiles, or for a preview the first of them."""
    visible = [tile for tile in tiles if _overlap(tile, focus)]
    areas = np.cumsum(
        [(rows.stop - rows.start) * (columns.stop - columns.start) for rows, columns in visible]
    )
    return visible[: np.searchsorted(areas, _PREVIEW_PIXELS) + 1] if preview else visible


def _overlap(tile: Tile, focus: Tile | None) -> bool:
    return focus is None or all(
        a.start < b.stop and b.start < a.stop for a, b in zip(tile, focus, strict=True)
    )
