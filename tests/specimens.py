"""Drawn stand-ins for what microscopes and scanners give."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter


def filaments(rng, side=192):
    """Bright curves on black, from 0 to 1."""
    light, along = np.zeros((side, side)), np.linspace(0, 1, 4 * side)[:, None]
    for start, bend, end in rng.uniform(0, side - 1, (8, 3, 2)):
        path = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
        light[tuple(path.astype(int).T)] = 1
    light = gaussian_filter(light, 1.2)
    return light / light.max()


def spots(places, width, side=192):
    """Gaussian spots of height 1."""
    rows, columns = np.indices((side, side))
    return sum(np.exp(-((rows - y) ** 2 + (columns - x) ** 2) / (2 * width**2)) for y, x in places)


def printed_page(size, paper=255, ink=0):
    page = Image.new("RGB" if isinstance(paper, tuple) else "L", (260, 160), paper)
    words = "Sphinx of black quartz, judge my vow: 0123456789. " * 4
    for line, top in enumerate(range(0, 160, size + 2)):
        ImageDraw.Draw(page).text((1, top), words[7 * line :], ink, ImageFont.load_default(size))
    return np.asarray(page)
