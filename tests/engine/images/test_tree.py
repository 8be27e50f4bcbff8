"""Listing folder trees."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from bayeslens.engine import BayesLensError
from bayeslens.engine.images import (
    ExportOptions,
    Image,
    Metadata,
    Reason,
    list_inputs,
    list_tree,
    plan_outputs,
    walk_tree,
)
from bayeslens.engine.images.metadata import TiffLayout

RELEASED = Path(__file__).parents[2] / "released/exports"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def export(names, folder, suffix=None, metadata=None):
    source = Image.from_array(
        np.random.default_rng(0).integers(0, 255, (99, 99, 3), np.uint8), metadata=metadata
    )
    for output in plan_outputs(names, folder, ExportOptions(suffix)):
        output.write(source.values, source, '{"program": "BayesLens"}' + " " * 20_000)


def reasons(listing):
    return {entry.name: entry.reason for entry in listing.passed_over}


def test_a_tree_is_listed_in_natural_order_and_the_rest_is_named(tmp_path):
    images = ["A.tif", "b2.HEIC", "b10.PNG", "folder.png/a.nef", "p2/1.jpg", "p2/x/1.jpg", "p10/1.jpg"]
    touch(tmp_path, *images, "._A.tif", "Thumbs.db", "__MACOSX/a.jpg", "p2/bayeslens-landmarks/faces/1.json")
    touch(tmp_path, "notes.txt", "p2/clip.mov", ".git/a.png")
    listing = list_tree(tmp_path)
    assert listing.names == images
    assert listing.note() == (
        "Passed over 2 files that are not in a known image format (notes.txt, p2/clip.mov); "
        "1 hidden file or folder (.git)."
    )


def test_links_and_locked_folders_do_not_refuse_the_rest(tmp_path, monkeypatch):
    touch(tmp_path, "in/real/1.jpg", "in/locked/1.jpg", "elsewhere/2.jpg")
    links = {
        "loop.jpg": "loop.jpg",
        "gone.jpg": "nowhere",
        "alias": "real",
        "real/up": "..",
        "top": "..",
        "out": "../elsewhere",
        "out2": "../elsewhere",
        "same.jpg": "real/1.jpg",
    }
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    (tmp_path / "elsewhere/back").symlink_to("../in")
    scandir = os.scandir

    def locked(path):  # Modes do not stop root.
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", locked)
    listing = list_tree(tmp_path / "in")
    assert listing.names == ["same.jpg", "out/2.jpg", "real/1.jpg"]
    assert reasons(listing) == {
        **dict.fromkeys(["loop.jpg", "gone.jpg"], Reason.BROKEN_LINK),
        **dict.fromkeys(["alias", "real/up", "top", "out2", "out/back"], Reason.REPEATED),
        "locked": Reason.UNREADABLE,
    }
    with pytest.raises(BayesLensError, match="locked: Permission denied"):
        list_tree(tmp_path / "in/locked")


def test_the_first_image_costs_only_the_folders_that_lead_to_it(tmp_path, monkeypatch):
    touch(tmp_path, *(f"{number}/a.jpg" for number in range(30)))
    scanned, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: scanned.append(path) or scandir(path))
    assert next(walk_tree(tmp_path)).name == "0/a.jpg"
    assert len(scanned) == 2


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg", "webp", "ppm"])
def test_results_are_passed_over_unless_their_folder_is_named(tmp_path, suffix):
    touch(tmp_path, "photos/ann/1.jpg")
    export(["0.jpg", "ann/1.jpg"], tmp_path / "clean", suffix)
    touch(tmp_path, "clean/screenshot.png")
    results = [f"0.{suffix}", f"ann/1.{suffix}"]
    assert reasons(list_tree(tmp_path)) == {f"clean/{name}": Reason.OWN_RESULT for name in results}
    assert list_tree(tmp_path / "clean").names == [results[0], "screenshot.png", results[1]]
    assert list_tree(tmp_path / "clean/ann").names == [f"1.{suffix}"]
    assert len(list_inputs([tmp_path / "clean" / results[0]]).images) == 1
    assert f"clean/{results[0]}" in list_tree(tmp_path, keep=lambda name: "/0" in name).names


@pytest.mark.parametrize(
    "metadata",
    [Metadata(tiff=TiffLayout(ome={})), Metadata(tiff=TiffLayout(imagej={}))],
    ids=["ome", "imagej"],
)
def test_results_in_a_microscopes_format_are_known_too(tmp_path, metadata):
    touch(tmp_path, "1.tif")
    export(["1.tif"], tmp_path / "clean", metadata=metadata)
    assert list_tree(tmp_path).names == ["1.tif"]


def test_results_beside_their_originals_are_passed_over(tmp_path):
    touch(tmp_path, "a.jpg", "b.jpg")
    export(["a.jpg", "b-mmse.jpg", "c.jpg"], tmp_path)
    assert list_tree(tmp_path).names == ["a.jpg", "b.jpg", "c.png"]


def test_results_of_the_first_release_are_known(tmp_path):
    (tmp_path / "out").mkdir()
    names = ["nonlocal.png", "random-omp.tif", "tv.jpg"]
    for name in names:
        shutil.copy(RELEASED / name, tmp_path / "out")
    assert list_tree(tmp_path).names == [f"out/{name}" for name in names]  # There is nothing else to mean.
    shutil.copy(RELEASED / "grey.png", tmp_path)
    assert list_tree(tmp_path).names == ["grey.png"]
    assert list_tree(tmp_path / "out").names == names


def test_inputs_come_once_and_none_is_an_error_that_says_what_is_there(tmp_path):
    touch(tmp_path, "in/sub/1.jpg", "other/scan.pdf")
    assert list_inputs([tmp_path / "in", tmp_path / "in/sub", tmp_path / "in/sub/1.jpg"]).names == [
        "sub/1.jpg"
    ]
    with pytest.raises(BayesLensError, match=r"no images in .*other.*scan\.pdf"):
        list_inputs([tmp_path / "other"])
