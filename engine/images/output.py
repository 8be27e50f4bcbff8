"""The one way to write a result like its source."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import require_choice, require_integer
from bayeslens.engine.files import explaining_os_errors, refuse_existing
from bayeslens.engine.images.image import Image
from bayeslens.engine.images.pixels import join_alpha
from bayeslens.engine.images.rounding import round_keeping_light, rounding_loses_light
from bayeslens.engine.images.writing import WRITABLE_SUFFIXES, check_writable, write_image

DEPTHS = ("auto", "8", "16", "float")


@dataclass(frozen=True)
class ExportOptions:
    #: A suffix without its dot, for the files of a batch. By default TIFF stays TIFF and the rest become PNG.
    format: str | None = None
    #: One of DEPTHS. "auto" is the source's own, or float where rounding would lose light.
    depth: str = "auto"
    quality: int = 95
    keep_place: bool = False

    def __post_init__(self) -> None:
        if self.format is not None:
            require_choice("The format", self.format, [suffix[1:] for suffix in WRITABLE_SUFFIXES])
        require_choice("The depth", self.depth, DEPTHS)
        require_integer("The JPEG quality", self.quality, 1, 100)


@dataclass(frozen=True)
class Output:
    """A file that is yet to be written."""

    path: Path
    options: ExportOptions = field(default_factory=ExportOptions)
    overwrite: bool = False
    #: Where the result goes instead if only TIFF can hold it. None if the user chose the format.
    tiff_path: Path | None = None
    #: How many folders lie between the folder that was exported to and this file.
    nesting: int = 0
    #: Ends the refusal "<path> exists".
    advice: str = " and was left alone"

    def check(self, source: Image) -> None:
        """Refuse now, before the work is done, what `write` would refuse."""
        if not self.tiff_path:
            check_writable(self.path, source.pixels)
        self.refuse_existing()

    def refuse_existing(self) -> None:
        if not self.overwrite:
            refuse_existing(self.path, self.advice)

    def write(self, result: np.ndarray | Iterable[np.ndarray], source: Image, description: str = "") -> Path:
        """Write `result` with the depth, alpha, gaps and metadata of `source`, and say where it went."""
        assert isinstance(result, np.ndarray)
        self.check(source)
        path, dtype = self.path, source.dtype
        if dtype.kind == "u" and source.white > 255:
            result = np.minimum(result, source.white)
        if (
            dtype.kind in "iu"
            and self.tiff_path
            and result.mean() < 3
            and rounding_loses_light(result, dtype)
        ):
            dtype = np.dtype(np.float32)
        if dtype not in (np.uint8, np.uint16):
            path = self.tiff_path or path
        if not self.overwrite:
            refuse_existing(path, self.advice)
        with explaining_os_errors("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_image(
            path,
            join_alpha(round_keeping_light(result, dtype), source.alpha),
            dtype=dtype,
            icc_profile=source.metadata.icc_profile if (result.ndim == 3) == source.is_colour else None,
            description=description,
        )
        return path
