"""One face, saved in every way that people save images, gives the same pixels and points in every tab and command."""

import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtCore import QPointF, Qt

from bayeslens.engine import (
    Annotation,
    draw_faces,
    load_face_set,
    psnr,
    read_image,
    read_landmarks,
    write_image,
    write_landmarks,
)
from bayeslens.engine.cli.main import main
from bayeslens.engine.images import to_display, to_grey, white_level
from bayeslens.gui.widgets.picture import from_qimage

FACE = draw_faces(1)
GREY, POINTS = np.rint(FACE.images[0]).astype(np.uint8), FACE.points[0]
# How to store an upright image so that each EXIF orientation brings it back.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: np.transpose,
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).T,
    8: lambda a: np.rot90(a, -1),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, image, deep = tmp_path_factory.mktemp("ödd files"), Image.fromarray(GREY), GREY.astype(np.uint16)
    for orientation, stored in STORED.items():
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.fromarray(stored(GREY)).save(folder / f"turned {orientation}.JPG", exif=exif, quality=100)
    for name, mode in {
        "palette.png": "P", "grey and alpha.png": "LA", "rgba.png": "RGBA", "inks.tif": "CMYK", "портрет.pgm": "L",
        "bitmap.BMP": "RGB", "web.webp": "RGB", "old.gif": "L",
    }.items():  # fmt: skip
        image.convert(mode).save(folder / name, **({"lossless": True} if name.endswith("webp") else {}))
    write_image(folder / "deep grey.png", deep * 257)
    write_image(folder / "deep colour.png", np.dstack([deep * 257] * 3))
    tifffile.imwrite(folder / "twelve bits.tif", np.rint(GREY * (4095 / 255)).astype(np.uint16))
    tifffile.imwrite(folder / "floats.tiff", GREY / np.float32(255))
    for path in list(folder.iterdir()):
        write_landmarks(path.with_suffix(".pts"), [Annotation(POINTS)])
    (folder / "Thumbs.db").write_bytes(b"\0stray")
    (folder / "._rgba.png").write_bytes(b"\0stray")
    return folder


def brightness_on_screen(view):
    screen = from_qimage(view.viewport().grab().toImage())
    places = [
        view.mapFromScene(view.box.mapViewToScene(QPointF(x, y))) for x, y in ((30, 15), (70, 80), (8, 120))
    ]
    return [int(screen[place.y(), place.x(), 1]) for place in places]


@pytest.mark.parametrize("title", ["Denoise", "Landmarks"])
def test_the_tabs_show_the_same_face(open_window, settle, qtbot, folder, title):
    tab = open_window(title, folder).current_tab
    if title == "Denoise":
        tab.levels.set_stretch(False)
    for _ in range(20):
        settle(tab)
        view = tab.canvas if title == "Landmarks" else tab.viewer.panes[0].view
        # The Landmarks tab stretches deep data that is not a photo.
        stretched = title == "Landmarks" and view.picture.levels[0] > 0
        levels = (
            np.multiply(view.picture.levels, 255 / white_level(view.picture.pixels))
            if stretched
            else (0, 255)
        )
        expected = to_display(GREY, tuple(levels))[[15, 80, 120], [30, 70, 8]]
        assert brightness_on_screen(view) == pytest.approx(expected.tolist(), abs=3)
        if title == "Landmarks":
            assert tab.editor.face.points == pytest.approx(POINTS, abs=1e-3)
        else:
            assert tab.session.is_final("auto")
        # A .pts file cannot say whether its points are on a mirrored image as stored or as shown.
        assert not tab.banner.text() or (title == "Landmarks" and "EXIF orientation" in tab.banner.text())
        qtbot.keyClick(tab, Qt.Key.Key_D if title == "Landmarks" else Qt.Key.Key_Right)


def test_restoration_aligns_them_all_to_the_same_face(folder, tmp_path):
    # Beside full 16-bit files, 12-bit data counts as a dark photo, so it gets a folder of its own.
    shutil.copytree(folder, tmp_path / "rest")
    (tmp_path / "twelve").mkdir()
    for path in (tmp_path / "rest").glob("twelve*"):
        path.rename(tmp_path / "twelve" / path.name)
    sets = [load_face_set(tmp_path / name, colour=False) for name in ("rest", "twelve")]
    assert [len(faces) for faces in sets] == [19, 1]
    assert np.ptp(np.concatenate([faces.images for faces in sets]), axis=0).max() < 3
    assert np.ptp(np.concatenate([faces.points for faces in sets]), axis=0).max() < 1e-3


def test_denoising_keeps_each_ones_depth_and_channels(folder, tmp_path):
    assert main(["denoise", str(folder), "-o", str(tmp_path), "--effort", "fast"]) == 0
    results = list(tmp_path.iterdir())
    assert len(results) == 20
    for path in results:
        (source,) = [each for each in folder.glob(f"{path.stem}.*") if each.suffix != ".pts"]
        before, after = read_image(source), read_image(path)
        assert (after.shape, after.dtype) == (before.shape, before.dtype)
        assert psnr(GREY, to_grey(to_display(after))) > 40


@pytest.mark.parametrize("form", ["tps", "asf"])
def test_formats_that_count_from_the_images_size_keep_the_points(folder, tmp_path, form):
    assert main(["convert", str(folder), "-o", str(tmp_path), "--to", form]) == 0
    faces = [face for path in tmp_path.glob(f"*.{form}") for face in read_landmarks(path)]
    assert len(faces) == 20
    assert all(face.points == pytest.approx(POINTS, abs=1e-2) for face in faces)
