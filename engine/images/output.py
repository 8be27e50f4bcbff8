"""The one way to write a result like its source."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from bayeslens.engine.errors import require_choice, require_integer
from bayeslens.engine.files import explaining_os_errors, refuse_existing
from bayeslens.engine.images.depth import DEPTHS, Depth, may_need_floats, needs_floats
from bayeslens.engine.images.encoders.base import Content
from bayeslens.engine.images.image import Image
from bayeslens.engine.images.provenance import software_mark
from bayeslens.engine.images.writing import (
    TIFF,
    WRITABLE_SUFFIXES,
    format_of,
    misfit,
    refuse_misfit,
    write_content,
)
from bayeslens.engine.jobs import checkpoint

_OTHER_DEPTH = ", or choose another depth"


@dataclass(frozen=True)
class ExportOptions:
    #: A suffix without its dot, for the files of a batch. By default TIFF stays TIFF and the rest become PNG.
    format: str | None = None
    #: One of DEPTHS. "auto" is the source's own, or float where rounding would lose light.
    depth: str = "auto"
    #: Of JPEG, from 1 to 100.
    quality: int = 95
    #: Whether to keep where the picture was taken.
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
        self._path_for(source, self._depth_for(source))

    def refuse_existing(self, path: Path | None = None) -> None:
        if not self.overwrite:
            refuse_existing(path or self.path, self.advice)

    def write(self, result: np.ndarray | Iterable[np.ndarray], source: Image, description: str = "") -> Path:
        """Write `result` with the depth, alpha, gaps, axes and metadata of `source`, and say where it went.

        `result` is in the source's units and has no alpha. It is one H×W or H×W×3 array or, for a stack, its
        planes in the order of `source.indices()`, which are taken one at a time.
        """
        depth = self._depth_for(source)
        folder = self._path_for(source, depth).parent
        if isinstance(result, np.ndarray):
            whole = source.planes_of(result) if source.is_stack else result
            result = (whole[index] for index in source.indices())
        with explaining_os_errors("write", self.path), ExitStack() as cleanup:
            folder.mkdir(parents=True, exist_ok=True)
            planes: Iterable[np.ndarray] = result if source.is_stack else list(result)
            can_be_tiff = self.tiff_path or format_of(self.path) is TIFF
            if self.options.depth == "auto" and can_be_tiff and may_need_floats(source):
                spool = cleanup.enter_context(tempfile.TemporaryFile(dir=folder)) if source.is_stack else None
                planes, floats = _looked_ahead(planes, source, spool)
                depth = Depth.chosen("float", source) if floats else depth
            path = self._path_for(source, depth)
            write_content(path, self._content(planes, source, depth, description), overwrite=self.overwrite)
        return path

    def _depth_for(self, source: Image) -> Depth:
        depth, kind = Depth.chosen(self.options.depth, source), format_of(self.path)
        # Whoever asks for a JPEG of a raw or HEIC photo knows that it has 8 bits.
        must_fit = self.options.depth == "auto" and source.metadata.is_photo and not self.tiff_path
        if must_fit and not kind.holds(depth.dtype):
            return Depth.chosen("16" if kind.holds(np.uint16) else "8", source)
        return depth

    def _path_for(self, source: Image, depth: Depth) -> Path:
        path = self.path
        if self.tiff_path and misfit(format_of(path), source, depth.dtype):
            path = self.tiff_path
        refuse_misfit(path, source, depth.dtype, _OTHER_DEPTH)
        self.refuse_existing(path)
        return path

    def _content(
        self, planes: Iterable[np.ndarray], source: Image, depth: Depth, description: str
    ) -> Content:
        stored: Iterable[np.ndarray] = (
            depth.store(result, plane, source.white) for result, plane in _paired(planes, source)
        )
        form = source
        if not source.is_stack:  # A restoration may have another size, or colour that its source lacks.
            stored = list(stored)
            form = source.with_pixels(stored[0])
        metadata = form.metadata.for_export(form.size, form.is_colour, self.options.keep_place)
        if depth.scale != 1:
            metadata = metadata.for_other_units()
        return Content(
            stored,
            form.axes,
            form.shape,
            depth.dtype,
            metadata,
            description,
            software_mark(self.nesting),
            self.options.quality,
        )


def _paired(results: Iterable[np.ndarray], source: Image) -> Iterator[tuple[np.ndarray, Image]]:
    for index, result in zip(source.indices(), results, strict=True):
        checkpoint()
        yield result, source.plane(index)


def _looked_ahead(
    planes: Iterable[np.ndarray], source: Image, spool: IO[bytes] | None
) -> tuple[Iterable[np.ndarray], bool]:
    """The same planes, and whether any needs floats. Until one does, those of a stack wait in `spool`."""
    if spool is None:
        return planes, any(needs_floats(*pair) for pair in _paired(planes, source))
    rest, count, floats = iter(planes), 0, False
    for index, result in zip(source.indices(), rest, strict=True):
        np.save(spool, result)
        count += 1
        if floats := needs_floats(result, source.plane(index)):
            break
    spool.seek(0)
    return chain((np.load(spool) for _ in range(count)), rest), floats
