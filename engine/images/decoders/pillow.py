"""BMP, GIF, WebP and the Netpbm formats.

Pillow's classes are used directly, because `PIL.Image.open` applies the host program's size guard.
"""

from pathlib import Path

import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, PpmImagePlugin, WebPImagePlugin
from PIL.ImageFile import ImageFile

from bayeslens.engine.images.decoders.base import (
    Decoder,
    gather_metadata,
    refuse_animation,
    require_within_limit,
    stated_orientation,
)
from bayeslens.engine.images.decoders.samples import from_pillow
from bayeslens.engine.images.metadata import Resolution
from bayeslens.engine.images.metadata.exif import Exif
from bayeslens.engine.images.metadata.record import INCH
from bayeslens.engine.images.pixels import quantise
from bayeslens.engine.runtime import without_pillows_size_guard


class PillowDecoder(Decoder):
    opener: type[ImageFile]

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.file = self.opener(str(path))
        self.size, info = (self.file.height, self.file.width), self.file.info
        dpi = info.get("dpi", (0, 0))
        self.metadata = gather_metadata(
            Exif.parse(info.get("exif")),
            info.get("xmp"),
            info.get("icc_profile"),
            resolution=Resolution.stated(dpi[0], dpi[1], INCH),
        )
        self.orientation = stated_orientation(self.metadata)

    def decode(self) -> np.ndarray:
        if getattr(self.file, "is_animated", False):
            raise refuse_animation()
        return from_pillow(self.file, self.metadata.icc_profile)

    def close(self) -> None:
        self.file.close()


class BmpDecoder(PillowDecoder):
    opener = BmpImagePlugin.BmpImageFile


class GifDecoder(PillowDecoder):
    opener = GifImagePlugin.GifImageFile


class WebpDecoder(PillowDecoder):
    opener = WebPImagePlugin.WebPImageFile

    def __init__(self, path: Path) -> None:
        with path.open("rb") as stream:
            header = stream.read(30)
        if header[12:16] == b"VP8X":  # libwebp makes room for the whole canvas as it opens a file.
            require_within_limit(*(int.from_bytes(header[at : at + 3], "little") + 1 for at in (27, 24)))
        with without_pillows_size_guard():
            super().__init__(path)


class NetpbmDecoder(PillowDecoder):
    opener = PpmImagePlugin.PpmImageFile

    def decode(self) -> np.ndarray:
        if self.file.mode == "RGB":  # Pillow would cut deep colour to 8 bits.
            import netpbmfile

            with netpbmfile.NetpbmFile(self.path) as file:
                if file.maxval > 255:
                    return quantise(file.asarray() * (65535 / file.maxval), np.uint16)
        return super().decode()
