"""HEIC, AVIF, JPEG XL, camera raw and phones' JPEGs, against the scene that went in."""

import io
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from image_files import export_unchanged, scaled, scene, write_dng

from bayeslens.engine import BayesLensError, read_image
from bayeslens.engine.images import image_header, image_size, open_image, read_thumbnail
from bayeslens.engine.images.decoders import heif, jpeg
from bayeslens.engine.runtime import libjxl

SAMPLES = Path(__file__).parent / "samples"


def assert_shows(pixels, truth, error=0.02):
    assert pixels.shape == truth.shape
    assert np.abs(pixels / np.iinfo(pixels.dtype).max - truth).mean() < error


def jpeg_bytes(pixels, **options):
    PIL.Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", **options)
    return buffer.getvalue()


def test_a_heic_is_turned_once_and_its_thumbnail_comes_from_the_preview(monkeypatch):
    truth = np.rot90(scene(256, 384), -1)
    assert_shows(read_image(SAMPLES / "turned.heic"), truth)
    assert image_size(SAMPLES / "turned.heic") == (384, 256)
    monkeypatch.delattr(heif.HeifDecoder, "decode")
    assert_shows(read_thumbnail(SAMPLES / "turned.heic", 24), truth[8::16, 8::16], 0.03)


def test_a_dark_deep_heic_keeps_its_depth_white_and_gamut(tmp_path):
    image = open_image(SAMPLES / "deep.heic")
    assert_shows(image.pixels, scene() / 5, 0.004)
    assert (image.dtype, image.white) == (np.uint16, 65535)
    assert b"cICP\x0c\x0d\0\1" in export_unchanged(image.path, tmp_path / "a.png").read_bytes()
    as_jpeg = open_image(export_unchanged(image.path, tmp_path / "a.jpg"))
    assert_shows(as_jpeg.pixels, scene() / 5, 0.01)
    assert as_jpeg.metadata.icc_profile


def test_a_heic_that_would_crash_its_library_is_refused(tmp_path):
    (tmp_path / "a.heic").write_bytes(
        (SAMPLES / "turned.heic").read_bytes().replace(b"Exif", b"\xff\xfeif", 1)
    )
    with pytest.raises(BayesLensError, match="damaged"):
        read_image(tmp_path / "a.heic")


@pytest.mark.parametrize("bits", [8, 10, 12])
@pytest.mark.parametrize("encode", [imagecodecs.avif_encode, imagecodecs.jpegxl_encode], ids=["avif", "jxl"])
@pytest.mark.parametrize("channels", [0, np.s_[:3], np.s_[:]], ids=["grey", "rgb", "rgba"])
def test_avif_and_jpeg_xl_fill_their_depth(tmp_path, encode, bits, channels):
    truth = np.ascontiguousarray(np.dstack([scene(), scene()[..., 0]])[..., channels])
    (tmp_path / "a").write_bytes(encode(scaled(truth, bits), bitspersample=bits))
    pixels = read_image(tmp_path / "a")
    assert pixels.dtype == (np.uint8 if bits == 8 else np.uint16)
    assert_shows(pixels, truth, 0.005)


@pytest.mark.parametrize("size", [(8, 8), (30, 40), (256, 8), (90, 160), (9, 700), (9000, 3)])
def test_the_size_of_a_jpeg_xl_is_read_from_its_header(tmp_path, size):
    (tmp_path / "a.jxl").write_bytes(
        imagecodecs.jpegxl_encode(np.zeros(size, np.uint8), usecontainer=size[0] > 50)
    )
    assert image_size(tmp_path / "a.jxl") == size


@pytest.mark.skipif(not libjxl(), reason="libjxl's functions are hidden on this system")
def test_a_jpeg_xl_keeps_its_colour_profile(tmp_path):
    profile = open_image(SAMPLES / "deep.heic").metadata.icc_profile
    photo = jpeg_bytes(scaled(scene()), icc_profile=profile, quality=95)
    (tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode_jpeg(photo))
    assert open_image(tmp_path / "a.jxl").metadata.icc_profile == profile
    assert_shows(read_image(tmp_path / "a.jxl"), scene())


def test_an_avif_is_turned_upright(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(scaled(scene())).save(tmp_path / "a.avif", exif=exif)
    assert_shows(read_image(tmp_path / "a.avif"), np.rot90(scene(), -1))
    assert image_header(tmp_path / "a.avif") == (96, 64, 6)


@pytest.mark.parametrize("name", ["a.dng", "misnamed.tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_a_raw_file_is_developed_with_the_cameras_white_balance(tmp_path, name, orientation, turns):
    shown = scene() / 2
    write_dng(
        tmp_path / name, ((shown + 0.055) / 1.055) ** 2.4, orientation, preview=scaled(1 - scene(32, 48))
    )
    image = open_image(tmp_path / name)
    assert (image.dtype, image.white, image.size) == (np.uint16, 65535, image_size(tmp_path / name))
    assert_shows(image.pixels, np.rot90(shown, turns))
    assert_shows(read_thumbnail(tmp_path / name, 48), np.rot90(1 - scene(32, 48), turns))


def too_large(kind, folder):
    if kind == "jxl":
        return b"\xff\x0a" + (0b11 << 1 | 19_999 << 3 | 1 << 33 | 1 << 36).to_bytes(9, "little")
    if kind == "jpg":
        content = jpeg_bytes(scaled(scene()))
        return content.replace(struct.pack(">BHH", 8, 64, 96), struct.pack(">BHH", 8, 20_000, 20_000), 1)
    if kind == "webp":
        return b"RIFF\x16\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0" + (19_999).to_bytes(3, "little") * 2
    if kind == "dng":
        write_dng(folder / "small.dng", scene())
        content = (folder / "small.dng").read_bytes()
        for tag, length in ((256, 96), (257, 64)):
            content = content.replace(
                struct.pack("<HHII", tag, 4, 1, length), struct.pack("<HHII", tag, 4, 1, 20_000)
            )
        return content
    content = (
        (SAMPLES / "deep.heic").read_bytes() if kind == "heic" else imagecodecs.avif_encode(scaled(scene()))
    )
    at = content.index(b"ispe") + 8
    return content[:at] + struct.pack(">II", 20_000, 20_000) + content[at + 8 :]


@pytest.mark.parametrize("kind", ["heic", "avif", "jxl", "dng", "jpg", "webp"])
@pytest.mark.parametrize(
    "read", [read_image, lambda path: read_thumbnail(path, 64)], ids=["image", "thumbnail"]
)
def test_the_size_limit_holds_from_the_header(tmp_path, kind, read):
    (tmp_path / f"a.{kind}").write_bytes(too_large(kind, tmp_path))
    with pytest.raises(BayesLensError, match=r"20000×20000.*250 megapixels"):
        read(tmp_path / f"a.{kind}")


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "bmp"])
def test_the_host_programs_size_guard_does_not_apply(tmp_path, monkeypatch, suffix):
    image = PIL.Image.fromarray(scaled(scene()[..., 0])).convert("1" if suffix == "tif" else "L")
    image.save(tmp_path / f"a.{suffix}", compression="group4")
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 100)
    assert read_image(tmp_path / f"a.{suffix}").shape[:2] == (64, 96)
    assert PIL.Image.MAX_IMAGE_PIXELS == 100


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}], ids=str)
@pytest.mark.parametrize(
    "trailer", [b"", b"\0" * 99, b"\x19\x22\x11\xff" * 50 + b"SEFT", b"\xff\xc4\0\3junk"]
)
def test_a_jpeg_without_its_end_marker_is_whole(tmp_path, rng, options, trailer):
    content = jpeg_bytes(rng.integers(0, 255, (40, 56, 3), np.uint8), **options)
    (tmp_path / "a.jpg").write_bytes(content[:-2] + trailer)
    assert np.array_equal(read_image(tmp_path / "a.jpg"), PIL.Image.open(io.BytesIO(content)))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}], ids=str)
def test_a_jpeg_that_is_cut_anywhere_is_never_passed_off_as_whole(tmp_path, rng, options):
    content = jpeg_bytes(rng.integers(0, 255, (8, 24, 3), np.uint8), **options)
    whole = np.asarray(PIL.Image.open(io.BytesIO(content)))
    for length in range(content.index(b"\xff\xda"), len(content) - 2):
        (tmp_path / "a.jpg").write_bytes(content[:length])
        try:
            assert np.abs(read_image(tmp_path / "a.jpg").astype(int) - whole).max() <= 2, length
        except BayesLensError as error:
            assert "truncated" in str(error)


@pytest.mark.parametrize("channels", [0, np.s_[:]], ids=["grey", "rgb"])
def test_the_decoder_of_large_jpegs_gives_the_same_pixels(tmp_path, monkeypatch, rng, channels):
    (tmp_path / "a.jpg").write_bytes(jpeg_bytes(rng.integers(0, 255, (41, 57, 3), np.uint8)[..., channels]))
    expected = read_image(tmp_path / "a.jpg")
    monkeypatch.setattr(jpeg, "_LARGE", 0)
    assert np.array_equal(read_image(tmp_path / "a.jpg"), expected)


@pytest.mark.parametrize(("height", "used"), [(64, True), (72, False)])
def test_a_jpegs_own_thumbnail_is_used_unless_it_has_another_shape(tmp_path, height, used):
    small = jpeg_bytes(np.zeros((height, 96, 3), np.uint8))
    second = struct.pack("<H" + "HHII" * 2 + "I", 2, 513, 4, 1, 44, 514, 4, 1, len(small), 0)
    exif = b"Exif\0\0II*\0" + struct.pack("<IHI", 8, 0, 14) + second + small
    (tmp_path / "a.jpg").write_bytes(jpeg_bytes(scaled(scene(256, 384)), exif=exif))
    assert (read_thumbnail(tmp_path / "a.jpg", 48).max() == 0) == used


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.jpg", b"<!DOCTYPE html><html>404", "a web page"),
        ("a.png", b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        ("a.heic", b"\0\0\0\x14ftypqt  \0\0\0\0qt  ", "a video"),
        ("a.nef", bytes(range(1, 256)) * 999, "LibRaw does not know"),
        (
            "a.jpg",
            jpeg_bytes(scaled(scene())).replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c"),
            "12-bit",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_gives_the_true_cause(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BayesLensError, match=words):
        read_image(tmp_path / name)


@given(
    kind=st.sampled_from(["heic", "avif", "jxl"]),
    damage=st.lists(st.tuples(st.integers(0, 500), st.integers(0, 255)), min_size=1, max_size=3),
)
def test_a_damaged_file_gives_pixels_or_our_own_error(tmp_path_factory, kind, damage):
    encode = getattr(imagecodecs, "avif_encode" if kind == "avif" else "jpegxl_encode")
    content = bytearray(
        (SAMPLES / "deep.heic").read_bytes() if kind == "heic" else encode(scaled(scene(16, 16)))
    )
    for position, value in damage:
        content[position % len(content)] = value
    (path := tmp_path_factory.mktemp("damaged") / "a").write_bytes(content)
    try:
        assert read_image(path).ndim in (2, 3)
    except BayesLensError as error:
        assert str(path) in str(error)
