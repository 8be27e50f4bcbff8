"""HEIC, through libheif. Of several images in one file, the primary one is the photo."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pi_heif

from bayeslens.engine.images.decoders.base import DAMAGED, Decoder, Unusable, gather_metadata
from bayeslens.engine.images.decoders.boxes import boxes, cicp_chunks, require_items_within_limit
from bayeslens.engine.images.decoders.samples import straighten_alpha, to_16_bits
from bayeslens.engine.images.metadata.exif import Exif


class HeifDecoder(Decoder):
    """libheif turns the picture upright itself, and the EXIF orientation only repeats how."""

    fills_depth = True

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._content = path.read_bytes()
        require_items_within_limit(self._content)
        _require_legible_items(self._content)
        file = _open(self._content)
        self._image = file[file.primary_index]
        self.size, info = self._image.size[::-1], self._image.info
        tags = info.get("nclx_profile")
        self.metadata = gather_metadata(
            Exif.parse(info.get("exif")),
            info.get("xmp"),
            info.get("icc_profile"),
            png_chunks=cicp_chunks(tags["color_primaries"], tags["transfer_characteristics"]) if tags else (),
            colour=self._image.mode.startswith("RGB"),
            lossy=True,
        )

    def decode(self) -> np.ndarray:
        try:
            return _pixels(self._image)
        except RuntimeError as error:
            if "plugin" in str(error).lower():
                raise Unusable("it is a HEIF file with a coding that is not supported") from error
            raise

    def preview(self, size: int) -> np.ndarray | None:
        """pi-heif decodes no thumbnails, but lists one as an image once its reference has another name."""
        widths = [width for width in self._image.info["thumbnails"] if width >= size]
        links = [kind for kind, _ in boxes(self._content, b"meta", b"iref")]
        if not widths or links.count(b"thmb") != len(self._image.info["thumbnails"]):
            return None
        with suppress(Exception):  # A damaged preview only costs time.
            images = _open(self._content.replace(b"thmb", b"free", links.count(b"thmb")))
            for image in sorted(images, key=lambda image: image.size):
                if max(image.size) in widths and self.suits_as_preview(image.size[::-1], size):
                    return _pixels(image)
        return None


def _require_legible_items(content: bytes) -> None:
    """pi-heif 1.4 crashes the process on an item whose type or content type is not text."""
    for table in (body for kind, body in boxes(content, b"meta") if kind == b"iinf"):
        for _, entry in boxes(table[8 if table[0] else 6 :]):
            rest = bytes(entry[10 if entry[0] > 2 else 8 :])
            if not (rest[:4] + rest[4:].partition(b"\0")[2]).isascii():
                raise Unusable(DAMAGED)


class _Handover:
    """Gives numpy an image's own pixels as writable, since a copy would add a tenth to the time.

    It also keeps the image alive, which `np.asarray(image)` does not: that array would point to freed memory.
    """

    def __init__(self, image: pi_heif.HeifImage) -> None:
        self._image, layout = image, np.asarray(image).__array_interface__
        self.__array_interface__ = layout | {"data": (layout["data"][0], False)}


def _open(content: bytes) -> pi_heif.HeifFile:
    return pi_heif.open_heif(content, convert_hdr_to_8bit=False, hdr_to_16bit=False)


def _pixels(image: pi_heif.HeifImage) -> np.ndarray:
    pixels = to_16_bits(np.asarray(_Handover(image)), image.info["bit_depth"])
    return straighten_alpha(pixels, np.iinfo(pixels.dtype).max) if image.premultiplied_alpha else pixels
