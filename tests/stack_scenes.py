"""Clean stacks, T×H×W from 0 to 255, that are still or that move in the ways that leave ghosts."""

import numpy as np
from scipy.ndimage import gaussian_filter, shift
from skimage import data


def scenes(side, count=8):
    photo, steps = data.camera().astype(np.float32), range(count)
    top = (512 - side) // 4
    crop = np.s_[top : top + side, 150 : 150 + side]
    rows, columns = np.indices((side, side))
    fur = data.grass().astype(np.float32)

    def spots(step, height):
        places = np.random.default_rng(step).uniform(0, side, (side**2 // 800, 2))
        return sum(height * np.exp(-((rows - y) ** 2 + (columns - x) ** 2) / 4.5) for y, x in places)

    def square(step):
        inside = (abs(rows - side // 2) < side // 8) & (
            abs(columns - side * (step + 1) / (count + 1)) < side // 8
        )
        return np.where(inside, 200, photo[crop])

    stacks = {
        "still": [photo[crop] for _ in steps],
        "bleaching": [photo[crop] * 0.97**step for step in steps],
        "moving square": [square(step) for step in steps],
        "slow drift": [shift(photo, (0.2 * step, 0.3 * step), order=3)[crop] for step in steps],
        "pan": [np.roll(photo, (step, 2 * step), (0, 1))[crop] for step in steps],
        "faint texture, panning": [np.roll(100 + 0.3 * fur, 3 * step, 1)[crop] for step in steps],
        "blinking spots": [50 + spots(step, 120) for step in steps],
        "faint blinking spots": [50 + spots(step, 50) for step in steps],
        "focus": [gaussian_filter(photo, 0.5 * abs(step - count // 2))[crop] for step in steps],
        "unrelated": [np.roll(photo, 60 * step, (0, 1))[crop] for step in steps],
    }
    return {name: np.array(planes, np.float32) for name, planes in stacks.items()}
