"""TIFF as scanners, maps and microscopes write it, read and written back."""

import os
import tracemalloc
import zlib

import numpy as np
import PIL.Image
import pytest
import tifffile
from image_files import export_unchanged, scaled, scene, write_bare_tiff

from bayeslens.engine import BayesLensError, read_image
from bayeslens.engine.images import Output, image_size, open_image, read_thumbnail

LENGTHS = {"T": 2, "Z": 5, "C": 3, "I": 6, "Y": 20, "X": 24, "S": 3}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.tif"


def counts(axes, dtype=np.uint16):
    return np.random.default_rng(0).integers(50, 250, [LENGTHS[axis] for axis in axes]).astype(dtype)


def written_back(path, **options):
    return tifffile.TiffFile(export_unchanged(path, path.with_name("out.tif"), **options))


def test_the_image_is_found_behind_its_preview_which_gives_the_thumbnail(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(np.zeros((16, 24, 3), np.uint8), subfiletype=1, subifds=1, metadata=None)
        writer.write(scaled(scene()), metadata=None)
    assert np.array_equal(read_image(path), scaled(scene()))
    assert (read_thumbnail(path, 24).max(), read_thumbnail(path, 48).max()) == (0, 255)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_lookup_table_colours_counts_and_does_not_replace_them(path, dtype):
    table = np.zeros((3, np.iinfo(dtype).max + 1), np.uint16)
    table[1] = np.linspace(0, 65535, table.shape[1])
    tifffile.imwrite(path, pixels := counts("YX", dtype), colormap=table, photometric="palette")
    assert np.array_equal(read_image(path), pixels)
    with written_back(path) as out:
        assert np.array_equal(out.asarray(), pixels)
        assert np.array_equal(out.pages[0].colormap, table)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    ("photometric", "extra"),
    [("minisblack", [0]), ("minisblack", [0] * 3), ("minisblack", [0] * 6), ("rgb", [0]), ("rgb", [2, 0])],
)
def test_an_unspecified_sample_is_a_channel_and_not_alpha(path, rng, planar, photometric, extra):
    pixels = rng.integers(0, 999, (20, 24, len(extra) + (3 if photometric == "rgb" else 1)), np.uint16)
    stored = np.moveaxis(pixels, 2, 0) if planar else pixels
    tifffile.imwrite(path, stored, photometric=photometric, extrasamples=extra, planarconfig=1 + planar)
    image = open_image(path)
    assert (image.axes, image.has_alpha) == ("YXC", False)
    assert np.array_equal(image.pixels, pixels)
    assert read_thumbnail(path, 24).shape == ((20, 24, 3) if photometric == "rgb" else (20, 24))
    with written_back(path) as out:
        assert np.array_equal(out.asarray(), stored)
        assert (out.pages[0].photometric.name.lower(), list(out.pages[0].extrasamples)) == (
            photometric,
            extra,
        )


def test_premultiplied_inks_are_straightened_before_they_become_rgb(path):
    inks = np.full((4, 4, 5), [128, 0, 0, 0, 128], np.uint8)
    tifffile.imwrite(path, inks, photometric="separated", extrasamples=["assocalpha"], planarconfig="contig")
    assert read_image(path)[0, 0].tolist() == [0, 255, 255, 128]


@pytest.mark.parametrize("orientation", [1, 6])
def test_subsampled_ycbcr(path, orientation):
    blocks = bytes([10, 20, 30, 40, 128, 128, 200, 200, 200, 200, 128, 128])
    tags = {
        256: (4,),
        257: (2,),
        258: (8,),
        259: (8,),
        262: (6,),
        274: (orientation,),
        277: (3,),
        530: (2, 2),
    }
    write_bare_tiff(path, zlib.compress(blocks), tags)
    expected = np.rot90([[10, 20, 200, 200], [30, 40, 200, 200]], -(orientation == 6))
    assert np.array_equal(read_image(path), np.dstack([expected] * 3))


def test_a_fax_with_empty_runs_is_read_as_libtiff_reads_it(path):
    # The first row is white 2, black 2, white 4, black 0, white 0, black 4, and white to the end.
    first = "001" + "0111" + "11" + "001" + "1011" + "0000110111" + "001" + "00110101" + "011" + "1"
    bits = first + "1" * 5 + "000000000001" * 2
    strip = int(bits.ljust(96, "0"), 2).to_bytes(12, "big")
    write_bare_tiff(path, strip, {256: (32,), 257: (2,), 258: (1,), 259: (4,), 262: (0,)})
    with PIL.Image.open(path) as peer:
        assert np.array_equal(read_image(path), peer.convert("L"))
    assert np.flatnonzero(read_image(path)[0] == 0).tolist() == [2, 3, 8, 9, 10, 11]


@pytest.mark.parametrize(
    ("dtype", "gap", "tagged"),
    [
        ("f4", np.nan, False),
        ("f4", -np.inf, False),
        ("f4", np.finfo("f4").min, False),
        ("f8", np.finfo("f8").max, False),
        ("f4", -99.9, True),
        ("i2", -9999, True),
        ("u2", 65535, True),
    ],
)
def test_missing_pixels_stay_missing_and_do_not_set_white(path, dtype, gap, tagged):
    pixels = counts("YX", dtype)
    pixels[3:9, 5:7] = gap
    tifffile.imwrite(path, pixels, extratags=[(42113, "s", 0, str(gap))] * tagged)
    image = open_image(path)
    assert (image.missing.sum(), image.white, read_thumbnail(path, 24).max()) == (12, 255, 255)
    result = open_image(Output(path.with_name("out.tif")).write(np.full((20, 24), 100, np.float32), image))
    assert np.array_equal(result.missing, image.missing)
    assert np.array_equal(result.pixels, np.where(image.missing, pixels, 100), equal_nan=True)
    with pytest.raises(BayesLensError, match="missing pixels"):
        export_unchanged(path, path.with_name("out.png"), depth="8")


def test_a_result_that_rounds_to_the_no_data_value_makes_no_new_gap(path):
    tifffile.imwrite(path, counts("YX"), extratags=[(42113, "s", 0, "0")])
    assert (
        open_image(Output(path.with_name("out.tif")).write(np.zeros((20, 24)), open_image(path))).missing
        is None
    )


STACKS = [
    *[(axes, {"imagej": True}) for axes in ("ZYX", "CYX", "TCYX", "TZCYX", "TYXS")],
    ("ZCYX", {"imagej": True, "truncate": True, "byteorder": ">"}),
    ("ZCYX", {"imagej": True, "compression": "lzw"}),
    *[(axes, {"ome": True}) for axes in ("ZYX", "CZYX", "TZCYX", "ZTYXS")],
    ("TCYX", {"ome": True, "compression": "zlib", "tile": (16, 16), "bigtiff": True}),
    *[(axes, {}) for axes in ("ZYX", "TZCYX", "YXC", "ZYXC", "YXZ")],
    ("ZCYX", {"photometric": "rgb", "planarconfig": "separate"}),
    ("ZYX", {"volumetric": True, "tile": (2, 16, 16)}),
]


@pytest.mark.parametrize(("axes", "options"), STACKS, ids=str)
def test_a_stack_is_read_by_plane_and_written_back_with_its_axes(path, axes, options):
    pixels = counts(axes, np.uint8 if "S" in axes else np.uint16)
    options = {"photometric": "rgb" if "S" in axes else "minisblack"} | options
    tifffile.imwrite(path, pixels, metadata={"axes": axes}, **options)
    image = open_image(path)
    assert (image.axes, image.shape, image_size(path)) == (axes, pixels.shape, (20, 24))
    for index in image.indices():
        place = dict(zip(image.stack_axes, index, strict=True))
        assert np.array_equal(
            image.plane(index).pixels, pixels[tuple(place.get(axis, np.s_[:]) for axis in axes)]
        )
    with written_back(path) as out:
        assert (out.is_imagej, out.is_ome) == ("imagej" in options, "ome" in options)
        assert out.series[0].axes == axes or axes == "YXC"
        assert out.asarray().dtype == pixels.dtype
        assert np.array_equal(out.asarray(), pixels)
    assert open_image(path.with_name("out.tif")).axes == axes


@pytest.mark.parametrize("writer", ["pillow", "append", "array"])
def test_plain_pages_of_one_size_are_a_stack(path, writer):
    pages = counts("IYX")
    if writer == "pillow":
        first, *rest = map(PIL.Image.fromarray, pages)
        first.save(path, save_all=True, append_images=rest)
    for page in {"append": pages, "array": [pages]}.get(writer, []):
        tifffile.imwrite(path, page, append=True)
    assert open_image(path).axes == "IYX"
    with written_back(path) as out:
        assert np.array_equal(out.asarray(), pages)


@pytest.mark.parametrize("depth", ["auto", "float"])
def test_imagej_keeps_its_scale_and_channel_names(path, depth):
    table = np.tile(np.arange(256, dtype=np.uint8), (3, 1))
    fields = {
        "unit": "um",
        "spacing": 0.4,
        "finterval": 2.5,
        "mode": "composite",
        "Labels": ["DAPI", "GFP", "α"] * 5,
    }
    private = {"axes": "ZCYX", "LUTs": [table] * 3, "Info": "Objective = 60x\nSerialNumber = 77\n"}
    tifffile.imwrite(
        path, counts("ZCYX"), imagej=True, resolution=(1 / 0.108, 1 / 0.2), metadata=fields | private
    )
    assert open_image(path).metadata.channel_names == ("DAPI", "GFP", "α")
    with written_back(path, depth=depth) as out:
        assert {name: out.imagej_metadata[name] for name in fields} == fields
        assert out.imagej_metadata["Info"].split("\n")[::2] == ["Objective = 60x", '{"note": "σ"}']
        assert np.array_equal(out.imagej_metadata["LUTs"], [table] * 3)
        assert out.pages[0].resolution == pytest.approx((1 / 0.108, 1 / 0.2))


def test_imagej_keeps_its_overlays_and_a_unit_with_an_accent(path):
    fields = {
        "axes": "YX",
        "unit": "\\u00B5m",
        "ROI": b"Iout1",
        "Overlays": [b"Iout2", b"Iout3"],
        "Labels": ["one"],
    }
    tifffile.imwrite(path, counts("YX"), imagej=True, resolution=(4, 4), metadata=fields)
    assert open_image(path).metadata.resolution.per(1e-6) == (4, 4)
    with written_back(path) as out, tifffile.TiffFile(path) as source:
        assert source.imagej_metadata.items() <= out.imagej_metadata.items()


def test_ome_keeps_its_scale_and_channel_names(path):
    names = ["DAPI", "A & <B>", "α"]
    fields = {"PhysicalSizeX": 108, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.108, "PhysicalSizeZ": 0.4}
    more = {
        "axes": "ZCYX",
        "Channel": {"Name": names, "EmissionWavelength": [461, 509, 610]},
        "Plane": {"DeltaT": list(range(15))},
    }
    tifffile.imwrite(path, counts("ZCYX"), ome=True, photometric="minisblack", metadata=fields | more)
    assert open_image(path).metadata.channel_names == tuple(names)
    with written_back(path) as out:
        pixels = tifffile.xml2dict(out.ome_metadata)["OME"]["Image"]["Pixels"]
        assert out.pages[0].resolution == pytest.approx((1e4 / 0.108,) * 2, rel=1e-4)
    assert {name: pixels[name] for name in fields} == fields
    assert [(each["Name"], each["EmissionWavelength"]) for each in pixels["Channel"]] == list(
        zip(names, [461, 509, 610], strict=True)
    )
    assert [plane["DeltaT"] for plane in pixels["Plane"]] == list(range(15))


@pytest.mark.parametrize(
    "options", [{"imagej": True}, {"ome": True, "compression": "zlib"}], ids=["imagej", "ome"]
)
def test_memory_follows_the_plane_and_not_the_stack(path, options):
    stack = np.full((160, 128, 128), 900, np.uint16)
    tifffile.imwrite(path, stack, metadata={"axes": "TYX"}, **options)
    tifffile.imwrite(small := path.with_name("small.tif"), stack[:2], metadata={"axes": "TYX"}, **options)
    export_unchanged(small, path.with_name("warm.tif"))
    tracemalloc.start()
    export_unchanged(path, path.with_name("out.tif"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < stack.nbytes / 3


def test_a_stack_becomes_floats_if_a_late_plane_needs_them(path):
    tifffile.imwrite(path, counts("ZYX"), imagej=True, metadata={"axes": "ZYX"})
    result = np.full((5, 20, 24), 100, np.float32)
    result[3] = 52.4
    assert np.array_equal(
        tifffile.imread(Output(path.with_name("out.tif")).write(iter(result), open_image(path))), result
    )


def test_a_stack_that_fails_midway_leaves_no_file(path):
    tifffile.imwrite(path, counts("ZYX", np.float32))

    def planes():
        yield np.zeros((20, 24), np.float32)
        raise BayesLensError("Stopped.")

    with pytest.raises(BayesLensError, match="Stopped"):
        Output(path.with_name("out.tif")).write(planes(), open_image(path))
    assert list(path.parent.iterdir()) == [path]


def test_a_stack_that_changes_on_disk_is_not_read_at_its_old_places(path):
    tifffile.imwrite(path, counts("ZYX"))
    image = open_image(path)
    tifffile.imwrite(path, counts("IYX"))
    with pytest.raises(BayesLensError, match="changed since"):
        image.plane((1,))


@pytest.mark.parametrize(
    "options", [{"imagej": True}, {"ome": True}, {}, {"metadata": None, "compression": "zlib"}], ids=str
)
@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_a_cut_stack_is_refused_and_not_shortened(path, options, share):
    tifffile.imwrite(path, counts("ZYX"), **{"metadata": {"axes": "ZYX"}} | options)
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(BayesLensError, match=r"truncated|missing"):
        read_image(path)


def test_what_cannot_be_one_stack_is_refused_with_its_cause(path):
    for pixels in (counts("YX"), counts("YX")[3:]):
        tifffile.imwrite(path, pixels, append=True)
    with pytest.raises(BayesLensError, match="different size"):
        read_image(path)
    tifffile.imwrite(path, counts("YX", np.complex64))
    with pytest.raises(BayesLensError, match="complex64"):
        read_image(path)
    write_bare_tiff(path, bytes(8), {256: (4,), 257: (2,), 258: (8,), 259: (34661,), 262: (1,)})
    with pytest.raises(BayesLensError, match=r"compression \(JBIG\)"):
        read_image(path)
