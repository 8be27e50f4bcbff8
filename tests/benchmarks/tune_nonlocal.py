"""Fit the constants of the nonlocal denoiser's recipes, and print them for groups/recipes.py.

    python tests/benchmarks/tune_nonlocal.py EFFORT [STEPS]

The squared error is a least-squares problem in the constants, so Gauss-Newton needs only a few steps. Its
Jacobian comes from finite differences, with the groups held fixed. Only Set12's first seven images are used.
"""

import copy
import sys
from unittest import mock

import numpy as np
from measure import data_folder
from scipy.ndimage import zoom

from bayeslens.engine import read_image
from bayeslens.engine.denoising.groups import passes, plan_nonlocal
from bayeslens.engine.denoising.groups.recipes import RECIPES
from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.jobs import use_threads

# The size of a finite difference in each constant. The ridge's is relative.
NUDGES = {"feedback": 0.02, "guide_feedback": 0.02, "ridge": 0.05, "removal": 0.03, "relaxation": 0.03}
SIGMAS = (25, 50, 15, 25, 25, 15, 8)


def training_cases():
    """Pairs of a clean image in units of σ and the state after the pilot."""
    images = [read_image(data_folder() / f"set12/0{number}.png").astype(np.float32) for number in range(1, 8)]
    # Large photos are smoother from pixel to pixel than these.
    enlarged = [zoom(images[index][32:160, 64:192], 2) for index in (0, 2, 6)]
    rng = np.random.default_rng(1)
    for image, sigma in zip(images + enlarged, (*SIGMAS, 50, 25, 15), strict=True):
        clean = (image - image.mean()) / sigma
        noisy = clean + rng.standard_normal(clean.shape, np.float32)
        residual = plan_nonlocal(noisy, NoiseModel.white(1)).pilot_residual(noisy[None], (0, 0))
        yield clean, passes.Region(noisy[None], residual, 1.0, (0, 0))


def finish(region, recipe, first=0, states=None):
    region = copy.deepcopy(region)
    for index in range(first, len(recipe)):
        if states is not None:
            states.append(copy.deepcopy(region))
        region.run(recipe[index], index)
    return region.estimate[0, :, : region.width]


def nudged(recipe, constants, amounts):
    result = list(recipe)
    for (index, name), amount in zip(constants, amounts, strict=True):
        value, change = getattr(result[index], name), float(amount) * NUDGES[name]
        value = value * float(np.exp(change)) if name == "ridge" else value + change
        result[index] = result[index]._replace(**{name: float(f"{value:.3g}")})
    return result


def linearise(clean, region, recipe, constants):
    """One image's part of the normal equations for the logarithm of its squared error."""
    found, states, find_groups = {}, [], passes.find_groups

    def remembered(plane, references, last, each):
        key = references[0].tobytes(), references[1].tobytes(), each[:5]
        if key not in found:
            found[key] = find_groups(plane, references, last, each)
        return found[key]

    with mock.patch.object(passes, "find_groups", remembered):
        result = finish(region, recipe, states=states)
        jacobian = np.array(
            [
                (finish(states[index], nudged(recipe, [(index, name)], [1]), index) - result).ravel()
                for index, name in constants
            ]
        )
    error = (result - clean).ravel()
    return np.column_stack([jacobian @ jacobian.T, jacobian @ error]).astype(float) / (error @ error)


def gain(recipe, cases):
    """The mean PSNR above the noisy images'."""
    return np.mean(
        [-10 * np.log10(np.mean((finish(region, recipe) - clean) ** 2)) for clean, region in cases]
    )


def tune(recipe, cases, steps, damping=1e-5):
    constants = [(index, name) for index in range(len(recipe)) for name in NUDGES]
    best = gain(recipe, cases)
    for _ in range(steps):
        system = np.mean([linearise(*case, recipe, constants) for case in cases], axis=0)
        trials = {
            level: nudged(
                recipe,
                constants,
                -np.linalg.solve(system[:, :-1] + level * np.eye(len(constants)), system[:, -1]),
            )
            for level in (damping / 6, damping, damping * 6)
        }
        score, level = max((gain(trial, cases), level) for level, trial in trials.items())
        best, recipe, damping = (
            (score, trials[level], level) if score > best else (best, recipe, damping * 36)
        )
        print(f"{best:.3f} dB", flush=True)
    return recipe


if __name__ == "__main__":
    with use_threads(1):
        tuned = tune(RECIPES[sys.argv[1]], list(training_cases()), int(sys.argv[2]) if sys.argv[2:] else 4)
    print(*(f"Pass{tuple(each)}," for each in tuned), sep="\n")
