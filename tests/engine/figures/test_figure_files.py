"""Figures, read back by other programs where those are installed."""

import base64
import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from bayeslens.engine import BayesLensError
from bayeslens.engine.figures import (
    Box,
    Chart,
    Charts,
    Curve,
    Difference,
    Drawing,
    Pane,
    Panes,
    colour_map,
    preview_figure,
    write_figure,
)

AWKWARD = "_a $x^2$ <b>&\\é Пр"
BOX = Box(10, 5, 8, 8)
SVG = "{http://www.w3.org/2000/svg}"
needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="poppler is not installed")


def comparison(shape=(40, 60), count=3):
    """Its pixels are 0 and 200 only, so that any smoothing shows."""
    rng = np.random.default_rng(0)
    images = [200 * rng.integers(0, 2, shape, np.uint8) for _ in range(count)]
    panes = [Pane("Clean", {"image": Drawing(images[0], (0, 255))})]
    for image in images[1:]:
        error = Drawing(
            Difference(image, images[0], True), (0, 50), colour_map("inferno"), key="Absolute error"
        )
        panes.append(
            Pane(AWKWARD, {"image": Drawing(image, (0, 255)), "error": error}, ("28.13 dB",), "σ = 25")
        )
    return Panes("a title", tuple(panes), BOX, json.dumps({"seed": 7}))


def plots():
    curves = (
        Curve(AWKWARD, [1, 2, 3], [1e-9, 1e-3, np.nan], spread=[0, 1e-4, 0]),
        Curve("MAP", [2], [1], 9, "points"),
    )
    return Charts(
        "Plots", (Chart("Noise σ", "Error", curves, log_y=True), Chart("Seconds", "dB", curves, log_x=True))
    )


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).iter(f"{SVG}text")]


def run(*words):
    return subprocess.run(words, capture_output=True, check=True).stdout


@pytest.mark.parametrize("figure", [comparison, plots])
def test_each_format_has_the_chosen_width_and_users_text_stays_text(tmp_path, figure):
    for suffix in (".svg", ".png", ".tif"):
        assert not write_figure(tmp_path / f"a{suffix}", figure(), {"width": 254, "dpi": 100})
    assert ElementTree.parse(tmp_path / "a.svg").getroot().get("width") == "720pt"
    assert any(text.startswith(AWKWARD) for text in svg_texts(tmp_path / "a.svg"))
    for name in ("a.png", "a.tif"):
        with Image.open(tmp_path / name) as image:
            assert (image.width, round(image.info["dpi"][0])) == (1000, 100)


@needs_poppler
def test_poppler_finds_real_text_and_sharp_upright_pixels_in_the_pdf(tmp_path):
    figure, path = comparison(count=2), tmp_path / "a.pdf"
    write_figure(path, figure, {"width": 254, "layout": "box"})
    assert "720 x" in run("pdfinfo", path).decode()
    text = run("pdftotext", path, "-").decode()
    assert all(words in text for words in (AWKWARD, "σ = 25", "28.13 dB"))
    fonts = run("pdffonts", path).decode()
    assert "TrueType" in fonts and "Type 3" not in fonts
    page = np.array(Image.open(io.BytesIO(run("pdftoppm", "-gray", "-r", "72", path))))
    near_corners = (np.arange(8) * 44.8 + 4).astype(int)
    box = figure.panes[0].drawings["image"].pixels[5:13, 10:18]
    assert np.abs(page[np.ix_(near_corners, near_corners)].astype(int) - box).max() <= 1  # poppler rounds.


def test_a_png_and_an_svg_hold_the_very_pixels_of_the_box(tmp_path):
    figure = comparison(count=1)
    box = figure.panes[0].drawings["image"].pixels[5:13, 10:18]
    for name in ("a.png", "a.svg"):
        write_figure(tmp_path / name, figure, {"layout": "box", "width": 50.8, "dpi": 80})
    with Image.open(tmp_path / "a.png") as image:
        assert np.array_equal(np.array(image)[:160, :, 0], np.kron(box, np.ones((20, 20))))
        assert json.loads(image.text["Description"]) == {"seed": 7}
    (element,) = ElementTree.parse(tmp_path / "a.svg").iter(f"{SVG}image")
    data = base64.b64decode(element.get("{http://www.w3.org/1999/xlink}href").partition(",")[2])
    assert set(np.unique(np.array(Image.open(io.BytesIO(data)))[..., :3])) == {0, 200}
    assert "pixelated" in element.get("style")


def test_the_box_is_drawn_where_the_inset_comes_from():
    figure = comparison(count=1)
    pixels = preview_figure(figure, {"layout": "below"}, (1200, 9999)).pixels
    rows, columns = np.nonzero((pixels == (255, 230, 0)).all(axis=2))
    found = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / 20
    assert found == pytest.approx([10, 5, 18, 13], abs=0.1)


def test_a_box_of_our_choosing_lies_on_the_detail():
    image = np.zeros((900, 1300), np.uint8)
    image[700:860, 100:260] = 200 * np.random.default_rng(0).integers(0, 2, (160, 160))
    box = Panes("", (Pane("", {"image": Drawing(image, (0, 255))}),)).detailed_box()
    assert box == pytest.approx((100, 700, 160, 160), abs=8)


def test_scores_sigma_and_the_colour_bar_appear_only_when_wanted(tmp_path):
    write_figure(tmp_path / "all.svg", comparison(), {"show": "both"})
    write_figure(tmp_path / "bare.svg", comparison(), {"scores": False, "sigma": False})
    everything = " ".join(svg_texts(tmp_path / "all.svg"))
    assert all(words in everything for words in ("28.13 dB", "σ = 25", "≥ 50"))
    assert everything.count("Absolute error") == 1
    assert set(svg_texts(tmp_path / "bare.svg")) == {"Clean", AWKWARD}


@pytest.mark.parametrize("seed", range(12))
def test_any_shape_and_layout_gives_a_page_that_its_content_fills(seed):
    rng = np.random.default_rng(seed)
    shape = [(1, 1), (3, 900), (900, 3), (50, 70)][seed % 4]
    layout = ["beside", "below", "corner", "box", "whole", "beside"][seed % 6]
    figure = replace(comparison(shape, int(rng.integers(2, 11))), box=None)
    settings = {
        "layout": layout,
        "width": float(rng.choice([88, 180])),
        "show": rng.choice(["image", "both"]),
    }
    preview = preview_figure(figure, settings, (500, 500))
    assert preview.millimetres[0] == pytest.approx(settings["width"])
    inked = np.flatnonzero((preview.pixels < 250).any(axis=(1, 2)))
    assert inked[-1] > len(preview.pixels) - 12


def test_any_name_can_be_written_and_a_missing_font_is_named(tmp_path):
    figure = comparison(count=1)
    figure = replace(figure, panes=(replace(figure.panes[0], title="a\x01\udcff\nb 去噪 \U00013000"),))
    notes = write_figure(tmp_path / "a.svg", figure, {"layout": "box"})
    assert svg_texts(tmp_path / "a.svg") == ["a\ufffd\ufffd b 去噪 \U00013000"]
    assert write_figure(tmp_path / "a.pdf", figure, {"layout": "box", "dpi": 72}) == notes
    assert all("No font" in note for note in notes)


@pytest.mark.parametrize(
    ("name", "box", "settings", "cause"),
    [
        ("a.eps", BOX, {}, "must end in .pdf"),
        ("a.pdf", Box(55, 0, 8, 8), {}, "does not lie within the image, which is 60×40"),
        ("a.pdf", BOX, {"width": 0}, "“Width” must be"),
        ("a.pdf", BOX, {"width": 30, "text_size": 40}, "too narrow"),
        ("a.pdf", BOX, {"show": "removed"}, "no removed noise"),
        ("a.png", BOX, {"width": 1200, "dpi": 2400}, "lower the resolution"),
    ],
)
def test_what_cannot_be_drawn_is_refused_and_the_old_file_stays(tmp_path, name, box, settings, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(BayesLensError, match=cause):
        write_figure(tmp_path / name, replace(comparison(), box=box), settings)
    assert (tmp_path / name).read_text() == "old"


def test_the_users_matplotlib_settings_neither_matter_nor_change(tmp_path):
    import matplotlib

    write_figure(tmp_path / "plain.svg", plots())
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "font.size": 30}):
        write_figure(tmp_path / "styled.svg", plots())
        assert matplotlib.rcParams["font.size"] == 30
    assert (tmp_path / "plain.svg").read_bytes() == (tmp_path / "styled.svg").read_bytes()


def test_matplotlib_is_not_loaded_until_a_figure_is_drawn():
    code = "import sys, bayeslens.engine.cli.denoise, bayeslens.engine.cli.figures; print('matplotlib' in sys.modules)"
    assert run(sys.executable, "-c", code).split() == [b"False"]
