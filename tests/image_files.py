"""Image files for tests, written by other libraries than the code under test."""

import struct

import numpy as np
import tifffile

from bayeslens.engine.images import ExportOptions, Output, open_image


def scene(height=64, width=96):
    """Smooth RGB from 0 to 1, with a white corner at the top left that shows which way is up."""
    y, x = np.mgrid[:height, :width] / np.array([height, width])[:, None, None]
    pixels = np.dstack([0.1 + 0.7 * x, 0.1 + 0.7 * y, 0.6 - 0.4 * x])
    pixels[: height // 4, : width // 4] = 1
    return pixels


def scaled(pixels, bits=8):
    return np.rint(pixels * (2**bits - 1)).astype(np.uint8 if bits == 8 else np.uint16)


def export_unchanged(path, target, **options):
    """Export a file as the result of a method that does nothing."""
    source = open_image(path)
    planes = (source.plane(index).values.astype(np.float32) for index in source.indices())
    return Output(target, ExportOptions(**options)).write(planes, source, '{"note": "σ"}')


def write_dng(path, light, orientation=1, preview=None):
    """A camera whose colours are sRGB's, but whose red is half and whose blue is 0.8 as sensitive as its green."""
    sensed = light * [0.5, 1, 0.8]
    mosaic = sensed[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = sensed[::2, ::2, 0], sensed[1::2, 1::2, 2]
    from_xyz = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.204, 1.057]])
    matrix = [part for value in from_xyz.ravel() for part in (round(value * 10_000), 10_000)]
    camera = [
        (271, "s", 0, "Maker"),
        (272, "s", 0, "Model 1"),
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50721, "2i", 9, matrix),
        (50728, "2I", 3, (1, 2, 1, 1, 4, 5)),
        (50778, "H", 1, 21),
    ]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    preview = np.zeros((8, 12, 3), np.uint8) if preview is None else preview
    with tifffile.TiffWriter(path) as writer:
        writer.write(preview, subfiletype=1, subifds=1, extratags=camera, metadata=None)
        writer.write(scaled(mosaic, 12), photometric="cfa", extratags=sensor, metadata=None)


def write_bare_tiff(path, strip, tags):
    """One strip under `tags`, each of which is one or two shorts, for kinds that no library here writes."""
    tags = {273: (8,), 279: (len(strip),), **tags}
    rows = [
        struct.pack("<HHI2H", tag, 3, len(values), *(*values, 0)[:2]) for tag, values in sorted(tags.items())
    ]
    strip += bytes(len(strip) % 2)
    header = b"II*\0" + struct.pack("<I", 8 + len(strip))
    path.write_bytes(header + strip + struct.pack("<H", len(rows)) + b"".join(rows) + bytes(4))
