"""Files as other programs write them (Pillow, pypng, tifffile), against the pixels that went in."""

import io
import struct
import zlib

import numpy as np
import png
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from bayeslens.engine import BayesLensError, read_image, write_image
from bayeslens.engine.images import image_size, open_image, read_thumbnail, white_level

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def noise(channels=0, dtype=np.uint8):
    shape = (6, 10, channels) if channels else (6, 10)
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max + 1, shape).astype(dtype)


def assert_same(found, expected):
    assert found.dtype == expected.dtype
    assert np.array_equal(found, expected)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("suffix", "mode"), [("jpg", "RGB"), ("png", "P"), ("png", "I;16"), ("tif", "RGB"), ("webp", "RGB")]
)
def test_every_orientation_comes_out_upright(tmp_path, orientation, suffix, mode):
    image = (
        Image.fromarray(noise(0, np.uint16)) if mode == "I;16" else Image.fromarray(noise(3)).convert(mode)
    )
    exif, path = Image.Exif(), tmp_path / f"photo.{suffix}"
    exif[0x0112] = orientation
    image.save(path, exif=exif)
    with Image.open(path) as stored:
        upright = ImageOps.exif_transpose(stored)
    expected = np.asarray(upright if mode == "I;16" else upright.convert("RGB"))
    assert_same(read_image(path), expected)
    assert image_size(path) == expected.shape[:2] == read_thumbnail(path, 64).shape[:2]


@pytest.mark.parametrize("channels", [0, 2, 3, 4])
def test_16_bit_png_keeps_every_bit_both_ways(tmp_path, channels):
    pixels, path = noise(channels, np.uint16), tmp_path / "deep.png"
    with path.open("wb") as stream:
        writer = png.Writer(10, 6, greyscale=channels < 3, alpha=channels in (2, 4), bitdepth=16)
        writer.write(stream, pixels.reshape(6, -1).tolist())
    assert_same(read_image(path), pixels)
    write_image(path, pixels, icc_profile=PROFILE, description="σ = 5")
    assert np.array_equal(list(png.Reader(bytes=path.read_bytes()).read()[2]), pixels.reshape(6, -1))
    with Image.open(path) as stored:
        assert (stored.info["icc_profile"], stored.info["Description"]) == (PROFILE, "σ = 5")


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float32", "float64"])
@pytest.mark.parametrize("channels", [0, 2, 3, 4])
def test_tiff_round_trips_with_its_profile(tmp_path, dtype, channels):
    pixels, path = noise(channels).astype(dtype), tmp_path / "Ünï cödé.TIFF"
    write_image(path, pixels, icc_profile=PROFILE)
    assert_same(tifffile.imread(path), pixels)
    assert_same(read_image(path), pixels)
    assert open_image(path).metadata.icc_profile == PROFILE


def test_unusual_tiffs(tmp_path):
    path, colour, grey = tmp_path / "a.tif", noise(3, np.uint16), noise()
    tifffile.imwrite(
        path, np.moveaxis(colour, 2, 0), photometric="rgb", planarconfig="separate", byteorder=">"
    )
    assert_same(read_image(path), colour)
    tifffile.imwrite(path, grey, photometric="miniswhite", compression="lzw")
    assert_same(read_image(path), 255 - grey)
    with tifffile.TiffWriter(path) as writer:
        writer.write(grey)
        writer.write(grey[::2, ::2], subfiletype=1)
    assert_same(read_image(path), grey)
    tifffile.imwrite(path, np.full((4, 4, 4), [20, 40, 0, 51], np.uint8), extrasamples=["assocalpha"])
    assert read_image(path)[0, 0].tolist() == [100, 200, 0, 51]


@pytest.mark.parametrize(
    ("suffix", "mode", "shown_as"),
    [
        *[(suffix, "P", "RGB") for suffix in ("png", "gif", "bmp", "tif")],
        *[(suffix, "1", "L") for suffix in ("png", "bmp", "tif", "pbm")],
        *[(suffix, "L", "L") for suffix in ("gif", "bmp", "pgm", "jpg")],
        *[(suffix, "CMYK", "RGB") for suffix in ("jpg", "tif")],
        *[(suffix, "RGBA", "RGBA") for suffix in ("png", "webp", "tif")],
        ("png", "LA", "LA"),
        ("ppm", "RGB", "RGB"),
    ],
)
def test_each_mode_gives_the_colours_that_a_viewer_shows(tmp_path, suffix, mode, shown_as):
    path = tmp_path / f"a.{suffix}"
    source = (
        Image.frombytes("CMYK", (10, 6), noise(4).tobytes()) if mode == "CMYK" else Image.fromarray(noise(4))
    )
    (source.convert("RGB") if mode == "P" else source).convert(mode).save(path)
    with Image.open(path) as stored:
        assert_same(read_image(path), np.asarray(stored.convert(shown_as)))


@pytest.mark.parametrize("suffix", ["png", "gif"])
def test_palette_transparency_becomes_alpha(tmp_path, suffix):
    image = Image.new("P", (2, 1))
    image.putpalette([255, 0, 0, 0, 0, 255])
    image.putpixel((1, 0), 1)
    image.save(tmp_path / f"a.{suffix}", transparency=1)
    assert read_image(tmp_path / f"a.{suffix}").tolist() == [[[255, 0, 0, 255], [0, 0, 255, 0]]]


@pytest.mark.parametrize(("channels", "magic"), [(0, b"P5"), (3, b"P6")])
def test_16_bit_pnm(tmp_path, channels, magic):
    pixels, path = noise(channels, np.uint16), tmp_path / "a.pnm"
    path.write_bytes(magic + b"\n# a comment\n10 6\n65535\n" + pixels.astype(">u2").tobytes())
    assert_same(read_image(path), pixels)
    write_image(path, pixels)
    assert_same(read_image(path), pixels)


def test_12_bit_data_keeps_its_values_and_has_its_own_white(tmp_path):
    pixels = noise(0, np.uint16) >> 4
    write_image(tmp_path / "a.png", pixels)
    assert_same(read_image(tmp_path / "a.png"), pixels)
    assert white_level(pixels) == 4095


@pytest.mark.parametrize(
    ("values", "options", "stored"),
    [
        ([-20.0, 99.6, 300.0], {}, np.array([0, 100, 255], np.uint8)),
        ([-0.1, 0.5, 1.2], {}, np.array([0, 128, 255], np.uint8)),
        ([-5.0, 999.6, 70000.0], {}, np.array([0, 1000, 65535], np.uint16)),
        ([-5.0, 1.0, 300.0], {"dtype": np.uint16}, np.array([0, 1, 300], np.uint16)),
    ],
)
def test_floats_are_rounded_and_clipped_not_wrapped(tmp_path, values, options, stored):
    write_image(tmp_path / "a.png", [values], **options)
    assert_same(read_image(tmp_path / "a.png")[0], stored)


@pytest.mark.parametrize(
    ("name", "pixels", "words"),
    [
        ("a.jpg", noise(0, np.uint16), "16 bits"),
        ("a.jpg", noise(4), "transparency"),
        ("a.doc", noise(), "must end in"),
    ],
)
def test_a_format_that_would_lose_something_is_refused_and_the_old_file_stays(tmp_path, name, pixels, words):
    (tmp_path / name).write_text("old")
    with pytest.raises(BayesLensError, match=words):
        write_image(tmp_path / name, pixels)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
@pytest.mark.parametrize("block", [b"not a header", b"II*\0\x08\0\0\0\x09\0cut"])
def test_damaged_exif_does_not_cost_the_photo(tmp_path, suffix, block):
    Image.fromarray(noise(3)).save(tmp_path / f"a.{suffix}", exif=b"Exif\0\0" + block)
    assert read_image(tmp_path / f"a.{suffix}").shape == (6, 10, 3)


def png_header(width, height):
    body = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + body + struct.pack(">I", zlib.crc32(body)) + b"\0\0\0\0IDAT"


def encoded(image_format, *pages):
    buffer = io.BytesIO()
    first, *rest = map(Image.fromarray, pages)
    first.save(buffer, image_format, **({"save_all": True, "append_images": rest} if rest else {}))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"hello", "not a PNG"),
        (encoded("PNG", noise(3))[:-60], "truncated"),
        (encoded("JPEG", noise(3))[:-30], "truncated"),
        (encoded("TIFF", noise(3))[:-30], "truncated"),
        (encoded("GIF", noise(), 255 - noise()), "animation"),
        (png_header(16_000, 16_000), "250 megapixels"),
        (png_header(25_000, 25_000), "250 megapixels"),
        (png_header(900_000, 900_000), "250 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_by_name_and_cause(tmp_path, content, words):
    (tmp_path / "odd.png").write_bytes(content)
    with pytest.raises(BayesLensError, match=rf"odd\.png.*{words}"):
        read_image(tmp_path / "odd.png")


@given(
    image_format=st.sampled_from(["PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP", "PPM"]),
    damage=st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_a_damaged_file_gives_pixels_or_our_own_error(tmp_path_factory, image_format, damage):
    content, path = bytearray(encoded(image_format, noise(3))), tmp_path_factory.mktemp("damaged") / "a.png"
    for position, value in damage:
        content[position % len(content)] = value
    path.write_bytes(content)
    try:
        assert read_image(path).ndim in (2, 3)
    except BayesLensError as error:
        assert str(path) in str(error)
