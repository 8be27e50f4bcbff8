"""The time of a comparison's figure, against the matplotlib script that one would otherwise write."""

import tempfile
from functools import partial
from pathlib import Path

import matplotlib.figure
import numpy as np
from measure import race, run_sections, verdict
from skimage import data

from bayeslens.engine.figures import Box, Drawing, Pane, Panes, preview_figure, write_figure

BOX = Box(200, 100, 100, 100)


def script(images, path):
    figure = matplotlib.figure.Figure(figsize=(180 / 25.4, 85 / 25.4), layout="constrained")
    axes = figure.subplot_mosaic("ooabc;oodef")
    for name, image in zip("oabcdef", [images[0], *(each[BOX.region()] for each in images)], strict=True):
        axes[name].imshow(image.clip(0, 255).astype(np.uint8), interpolation="none")
        axes[name].set(xticks=[], yticks=[], xlabel="A method\n28.33 dB")
    figure.savefig(path, dpi=600)


def against_a_script(tiles, repeats):
    clean = np.tile(data.astronaut(), (*tiles, 1)).astype(np.float32)
    noise = np.random.default_rng(0).standard_normal(clean.shape, np.float32)
    images = [clean + sigma * noise for sigma in (0, 25, 8, 6, 5, 4)]
    panes = [Pane("A method", {"image": Drawing(image, (0, 255))}, ("28.33 dB",)) for image in images]
    figure = Panes("", tuple(panes), BOX)
    preview = race({"preview": partial(preview_figure, figure, {}, (600, 600))}, repeats)["preview"]
    print(f"preview: {preview:.3f} s")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".pdf", ".svg", ".png"):
            path = Path(folder) / f"figure{suffix}"
            times = race(
                {"ours": partial(write_figure, path, figure), "script": partial(script, images, path)},
                repeats,
            )
            verdict(
                f"{suffix} in {times['ours']:.2f} s; speed / the script's",
                times["script"] / times["ours"],
                at_least=2,
            )


def small():
    against_a_script((1, 1), 3)


def twelve_megapixels():
    against_a_script((6, 8), 1)


if __name__ == "__main__":
    run_sections(small, twelve_megapixels)
