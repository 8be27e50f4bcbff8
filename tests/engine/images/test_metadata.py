"""What an export keeps and leaves out, as Pillow and ExifTool read it."""

import io
import json
import shutil
import struct
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from image_files import export_unchanged, scaled, scene, write_dng
from PIL import ImageCms, PngImagePlugin
from PIL.ExifTags import IFD, Base

from bayeslens.engine.images import open_image, to_screen
from bayeslens.engine.images.metadata.exif import Exif
from bayeslens.engine.images.metadata.xmp import filtered_xmp

FORMATS = ["png", "jpg", "tif", "webp"]
KEPT = {
    "EXIF:Make": "Maker",
    "EXIF:Model": "Model 1",
    "EXIF:DateTimeOriginal": "2024:05:06 07:08:09",
    "EXIF:LensModel": "50mm f/1.8",
    "EXIF:ExposureTime": 0.004,
    "EXIF:ExposureCompensation": 0.5,
    "EXIF:FNumber": 2.8,
    "EXIF:ISO": 6400,
    "EXIF:Artist": "José",
    "EXIF:Copyright": "© José",
    "XMP:Rating": 4,
    "XMP:Creator": "José & <Ann>",
    "XMP:Rights": "© José",
}
PLACE = {
    "EXIF:GPSLatitude": 51.5,
    "XMP:GPSLongitude": 4.25,
    "XMP:City": "Secretville",
    "XMP:LocationShownCity": "Secretville",
}
PRIVATE = {
    "EXIF:SerialNumber": "secret1",
    "EXIF:LensSerialNumber": "secret2",
    "EXIF:OwnerName": "secret3",
    "XMP:SerialNumber": "secret4",
    "XMP:LensSerialNumber": "secret5",
    "XMP:ThumbnailFormat": "JPEG",
    "XMP:PreservedFileName": "secret6",
}


def exiftool(*arguments):
    return subprocess.run(["exiftool", *map(str, arguments)], check=True, capture_output=True).stdout


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """ExifTool's reading of a tagged photo of every format, exported to every format."""
    if not shutil.which("exiftool"):
        pytest.skip("ExifTool is not installed")
    sources, outputs = tmp_path_factory.mktemp("sources"), tmp_path_factory.mktemp("outputs")
    for suffix in [*FORMATS, "avif"]:
        PIL.Image.fromarray(scaled(scene())).save(sources / f"a.{suffix}")
    (sources / "a.jxl").write_bytes(imagecodecs.jpegxl_encode(scaled(scene()), usecontainer=True))
    shutil.copyfile(Path(__file__).parent / "samples/deep.heic", sources / "a.heic")
    write_dng(sources / "a.dng", scene())
    tags = KEPT | PLACE | PRIVATE | {"EXIF:Orientation": 6, "XMP:Orientation": 6}
    exiftool(
        "-n",
        "-m",
        "-overwrite_original",
        *(f"-{name}={value}" for name, value in tags.items()),
        *sources.iterdir(),
    )
    for source in sources.iterdir():
        for suffix in FORMATS:
            for keep in (False, True):
                export_unchanged(source, outputs / f"{source.suffix[1:]}-{keep}.{suffix}", keep_place=keep)
    found = json.loads(exiftool("-j", "-n", "-G", "-a", "-all", "-validate", "-warning", *outputs.iterdir()))
    return {Path(each["SourceFile"]).name: each for each in found}


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", [*FORMATS, "avif", "jxl", "heic", "dng"])
def test_exiftool_finds_what_belongs_to_the_picture_and_nothing_private(exported, source, target):
    found, with_place = (exported[f"{source}-{keep}.{target}"] for keep in (False, True))
    assert {name: found.get(name) for name in KEPT} == KEPT
    assert {name: with_place.get(name) for name in PLACE} == PLACE
    assert not {*PLACE, *PRIVATE} & set(found)
    assert not set(PRIVATE) & set(with_place)
    assert b"ecret" not in Path(found["SourceFile"]).read_bytes()
    assert (found["EXIF:Orientation"], found.get("XMP:Orientation", 1)) == (1, 1)
    assert found["Composite:ImageSize"] == f"{found['EXIF:ExifImageWidth']} {found['EXIF:ExifImageHeight']}"
    assert not any(
        word in found.get("ExifTool:Warning", "") for word in ("Bad", "Non-standard", "Invalid", "order")
    )


@pytest.mark.parametrize("target", FORMATS)
def test_maker_notes_and_the_place_stay_out(tmp_path, target):
    exif = PIL.Image.Exif()
    exif[Base.Orientation], exif[Base.Model] = 6, "Model 1"
    exif[IFD.Exif] = {Base.MakerNote: b"secret", Base.BodySerialNumber: "secret", Base.ISOSpeedRatings: 800}
    exif[IFD.GPSInfo] = {18: "secret"}
    PIL.Image.fromarray(scaled(scene())).save(tmp_path / "in.jpg", exif=exif)
    written = export_unchanged(tmp_path / "in.jpg", tmp_path / f"out.{target}")
    assert b"secret" not in written.read_bytes()
    with PIL.Image.open(written) as out:
        tags = out.getexif()
        assert (out.size, tags[Base.Orientation], tags[Base.Model]) == ((64, 96), 1, "Model 1")
        assert tags.get_ifd(IFD.Exif) == {
            Base.ISOSpeedRatings: 800,
            Base.ExifImageWidth: 64,
            Base.ExifImageHeight: 96,
        }


@pytest.mark.parametrize("target", ["png", "jpg", "tif", "bmp"])
@pytest.mark.parametrize("source", ["png", "jpg", "tif", "bmp"])
def test_resolution_is_kept(tmp_path, source, target):
    PIL.Image.fromarray(scaled(scene())).save(tmp_path / f"in.{source}", dpi=(600, 300))
    with PIL.Image.open(export_unchanged(tmp_path / f"in.{source}", tmp_path / f"out.{target}")) as out:
        assert tuple(map(float, out.info["dpi"])) == pytest.approx((600, 300), abs=0.02)


def test_resolution_turns_with_the_picture_and_microns_reach_png(tmp_path):
    options = {"imagej": True, "metadata": {"unit": "um"}, "extratags": [(274, "H", 1, 6)]}
    tifffile.imwrite(tmp_path / "in.tif", scaled(scene()[..., 0]), resolution=(10, 5), **options)
    with PIL.Image.open(export_unchanged(tmp_path / "in.tif", tmp_path / "out.png")) as out:
        assert out.info["dpi"] == pytest.approx((5 * 25_400, 10 * 25_400))


def test_the_place_of_a_map_is_kept_only_when_asked(tmp_path):
    tifffile.imwrite(
        tmp_path / "in.tif", scaled(scene()), extratags=[(33922, "d", 6, (0, 0, 0, 4.25, 51.5, 0))]
    )
    for keep, expected in ((False, None), (True, (0, 0, 0, 4.25, 51.5, 0))):
        with tifffile.TiffFile(
            export_unchanged(tmp_path / "in.tif", tmp_path / f"{keep}.tif", keep_place=keep)
        ) as out:
            assert out.pages[0].tags.valueof(33922) == expected


def png_with(path, chunks, pixels=None):
    info = PngImagePlugin.PngInfo()
    for kind, body in chunks.items():
        info.add(kind, body)
    PIL.Image.fromarray(scaled(scene()) if pixels is None else pixels).save(path, pnginfo=info)
    return path


def test_pngs_colour_tags_and_credits_are_kept(tmp_path):
    white_and_primaries = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
    chunks = {
        b"gAMA": struct.pack(">I", 100_000),
        b"cHRM": white_and_primaries,
        b"cICP": b"\x0c\x08\0\1",
        b"tEXt": b"Author\0Ann",
    }
    content = export_unchanged(png_with(tmp_path / "in.png", chunks), tmp_path / "out.png").read_bytes()
    assert all(kind + body in content for kind, body in chunks.items())


@pytest.mark.parametrize("target", FORMATS)
def test_linear_grey_looks_the_same_in_every_format(tmp_path, target):
    source = png_with(
        tmp_path / "in.png", {b"gAMA": struct.pack(">I", 100_000)}, np.full((8, 8), 55, np.uint8)
    )
    out = open_image(export_unchanged(source, tmp_path / f"out.{target}"))
    assert out.metadata.icc_profile[16:20] == (b"RGB " if out.is_colour else b"GRAY")
    assert np.all(out.pixels == 55)
    assert (
        np.abs(to_screen(out.pixels, out.metadata.icc_profile) - 128.0).max() <= 1
    )  # sRGB's value for 55/255


def test_a_wide_gamut_is_converted_for_the_screen_and_alpha_is_not(tmp_path):
    profile = open_image(png_with(tmp_path / "p3.png", {b"cICP": b"\x0c\x0d\0\1"})).metadata.icc_profile
    pixels = np.array([[[234, 51, 35, 7], [90, 90, 90, 200]]], np.uint8)  # The first is sRGB's red.
    assert np.abs(to_screen(pixels, profile) - np.array([[[255, 0, 0, 7], [90, 90, 90, 200]]])).max() <= 3
    for harmless in (None, b"damaged", ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()):
        assert to_screen(pixels, harmless) is pixels


def test_a_long_or_damaged_note_does_not_cost_a_png(tmp_path):
    chunks = {
        b"zTXt": b"Comment\0\0" + imagecodecs.zlib_encode(bytes(3 << 20)),
        b"iCCP": b"x\0\0junk",
        b"tEXt": b"Author\0Ann",
    }
    path = png_with(tmp_path / "a.png", chunks)
    path.write_bytes(path.read_bytes().replace(b"Ann", b"Bad")[:-7])
    assert np.array_equal(open_image(path).pixels, scaled(scene()))


@pytest.mark.parametrize(
    "packet", [b"<x", b"<a/>", b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', b"\xff\xfe\0"]
)
def test_xmp_that_cannot_be_filtered_is_left_out(packet):
    assert filtered_xmp(packet, keep_place=False) is None


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), max_size=6))
def test_damaged_exif_gives_the_tags_that_are_sound(damage):
    exif = PIL.Image.Exif()
    exif[Base.Model], exif[Base.Orientation], exif[IFD.Exif] = "Model 1", 3, {Base.FNumber: 2.8}
    block = bytearray(exif.tobytes()[6:])
    for position, value in damage:
        block[position % len(block)] = value
    kept = Exif.parse(bytes(block)).for_export((4, 6), keep_place=True)
    again = Exif.read(io.BytesIO(kept.block({})))
    assert again.main == kept.without(Base.Orientation).main
    assert damage or again.photo[Base.FNumber].value == pytest.approx(2.8)


def test_xmp_is_filtered_by_namespace_whatever_the_prefixes():
    packet = b"""<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:a="http://ns.adobe.com/xap/1.0/">
        <r:Description xmlns:e="http://ns.adobe.com/exif/1.0/" a:Rating="4" e:GPSLatitude="51,30N">
        <a:Thumbnails>secret</a:Thumbnails></r:Description></r:RDF>"""
    for keep_place, expected in ((False, ["4"]), (True, ["4", "51,30N"])):
        assert list(ElementTree.fromstring(filtered_xmp(packet, keep_place)).itertext()) == expected
