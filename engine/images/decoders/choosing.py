"""Which decoder a file needs, told by its content."""

import io
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path

from bayeslens.engine.files import PathLike
from bayeslens.engine.images.decoders.base import Decoder, Unusable, require_within_limit
from bayeslens.engine.images.decoders.causes import explaining_causes
from bayeslens.engine.images.suffixes import RAW_SUFFIXES

MAX_FILE_BYTES = 4 * 2**30
_HEADER_BYTES = 64
_RAW, _TIFF = "raw.RawDecoder", "tiff.TiffDecoder"

# How a file starts, and its decoder. The first that matches counts.
_DECODERS = {
    rb"\x89PNG": "png.PngDecoder",
    rb"\xff\xd8\xff": "jpeg.JpegDecoder",
    rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILM|....ftypcrx |\0MRM|II....HEAPCCDR|FOVb": _RAW,
    rb"II[*+]\0|MM\0[*+]": _TIFF,
    rb"....ftyp(?:....)*?avi[fs]": "avif.AvifDecoder",
    rb"....ftyp(?:....)*?(?:hei[cxms]|hev[cx]|mif1|msf1)": "heif.HeifDecoder",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "jpegxl.JpegXlDecoder",
    rb"RIFF....WEBP": "pillow.WebpDecoder",
    rb"GIF8[79]a": "pillow.GifDecoder",
    rb"BM": "pillow.BmpDecoder",
    rb"P[1-6f]\s": "pillow.NetpbmDecoder",
}
# What people have under an image's name that is something else.
_OTHERS = {
    rb"%PDF": "a PDF document",
    rb"8BPS": "a Photoshop document",
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51": "a JPEG 2000 image",
    rb"\x76\x2f\x31\x01": "an OpenEXR image",
    rb"SIMPLE  =": "a FITS file",
    rb"ZISRAWFILE|\xda\xce\xbe\x0a|\x70\0\0\0....\x2a": "in a microscope maker's own format",
    rb"....ftyp|RIFF....AVI ": "a video",
    rb"PK\x03\x04": "a ZIP archive",
    rb"version https://git-lfs": "a Git LFS pointer to an image that was not fetched",
    rb"(?i:\s*<(?:!doctype html|html))": "a web page",
    rb"\s*<(?:\?xml|svg)": "an SVG drawing or other XML",
}
_FORMATS = "PNG, JPEG, TIFF, HEIC, AVIF, JPEG XL, WebP, BMP, GIF, PNM or camera raw"


@contextmanager
def opened(path: PathLike) -> Iterator[Decoder]:
    """Open a file and check its header against the limits. Whatever fails inside the block is explained."""
    with explaining_causes(path), closing(_open(Path(path))) as decoder:
        require_within_limit(*decoder.size)
        yield decoder


def _open(path: Path) -> Decoder:
    with path.open("rb") as stream:
        header, length = stream.read(_HEADER_BYTES), stream.seek(0, io.SEEK_END)
    if length == 0:
        raise Unusable("the file is empty")
    name, other = _match(_DECODERS, header), _match(_OTHERS, header)
    if path.suffix.lower() in (*RAW_SUFFIXES, ".raw") and (name == _TIFF or not (name or other)):
        name = _RAW
    if name is None:
        raise Unusable(f"it is {other}, not a {_FORMATS} image" if other else f"it is not a {_FORMATS} image")
    if name == _TIFF:
        from bayeslens.engine.images.decoders.tiff import IsCameraRaw, TiffDecoder

        try:
            return TiffDecoder(path)
        except IsCameraRaw:
            name = _RAW
    if length > MAX_FILE_BYTES:
        raise Unusable(f"the file is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB")
    module, _, decoder = name.partition(".")
    return getattr(import_module(f"{__package__}.{module}"), decoder)(path)


def _match(table: dict[bytes, str], header: bytes) -> str | None:
    return next((value for pattern, value in table.items() if re.match(pattern, header, re.DOTALL)), None)
