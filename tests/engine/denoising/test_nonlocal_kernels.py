"""The kernels against plain numpy in float64."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from bayeslens.engine.denoising.groups import matching, shrinking
from bayeslens.engine.denoising.groups.passes import Region, grid, split_into_strips
from bayeslens.engine.denoising.groups.recipes import RECIPES, Pass

ALL_PASSES = [each for recipe in RECIPES.values() for each in recipe]
WIDE = Pass(5, 11, 24, 16, 4, 0.5, 0.2, 0.1, 1.3, 1.2)


def region_of(rng, shape, contrast=3.0):
    noisy = (contrast * rng.standard_normal((1, *shape))).astype(np.float32)
    residual = rng.standard_normal(noisy.shape, np.float32)
    return Region(noisy, residual, rng.uniform(0.5, 2, shape), (0, 0))


@pytest.mark.parametrize("recipe", [RECIPES["fast"][0], RECIPES["best"][-1], WIDE])
def test_a_group_is_the_nearest_patches_in_its_window(recipe, rng):
    plane = region_of(rng, (70, 75)).estimate[0]
    last = 70 - recipe.height, 75 - recipe.width
    rows, columns = np.array([0, 31, last[0]]), np.array([0, 29, last[1]])
    groups = matching.find_groups(plane, (rows, columns), last, recipe)

    sampled = np.indices((recipe.height, recipe.width)).sum(axis=0) % 3 == 0
    patches = sliding_window_view(plane.astype(float), sampled.shape)[..., sampled]
    y, x = np.indices(patches.shape[:2])
    for group, (row, column) in zip(groups, [(r, c) for r in rows for c in columns], strict=True):
        top, left = np.clip(np.array([row, column]) - recipe.window // 2, 0, np.add(last, 1 - recipe.window))
        inside = (y >= top) & (y < top + recipe.window) & (x >= left) & (x < left + recipe.window)
        distances = np.mean((patches - patches[row, column]) ** 2, axis=2)
        distances += matching._REMOTENESS * ((y - row) ** 2 + (x - column) ** 2)
        nearest = (y * plane.shape[1] + x)[inside][np.argsort(distances[inside])[: recipe.members]]
        assert group[0] == nearest[0]
        assert sorted(group) == sorted(nearest)


def test_groups_in_a_flat_plane_have_no_patch_twice():
    recipe = RECIPES["default"][0]
    references = np.array([0, 20]), np.array([5, 40])
    groups = matching.find_groups(np.zeros((48, 64), np.float32), references, (40, 40), recipe)
    assert [len(set(group)) for group in groups] == [recipe.members] * 4


@pytest.mark.parametrize(
    ("recipe", "contrast"), [(RECIPES["default"][2], 3), (RECIPES["fast"][0], 20), (WIDE, 1)]
)
def test_a_pass_is_the_wiener_filter_in_each_groups_singular_vectors(recipe, contrast, rng):
    height, width = 50, 53
    region = region_of(rng, (height, width), contrast)
    estimate, residual = region.estimate[0].astype(float), region.residual[0].astype(float)
    last = height - recipe.height, width - recipe.width
    references = tuple(grid(end, recipe.step, 0) for end in last)
    groups = matching.find_groups(region.estimate[0], references, last, recipe)

    offsets = np.add.outer(np.arange(recipe.height) * estimate.shape[1], np.arange(recipe.width)).ravel()
    taper = np.outer(shrinking.taper(recipe.height), shrinking.taper(recipe.width)).ravel()
    sums, weights = np.zeros((2, estimate.size))
    for group in groups:
        pixels = group[:, None] + offsets
        guide, data = (
            (estimate + share * residual).flat[pixels] for share in (recipe.guide_feedback, recipe.feedback)
        )
        vectors, values, _ = np.linalg.svd(guide - guide.mean(axis=0), full_matrices=False)
        ridge = recipe.ridge * region.variance.flat[group].mean() * np.sqrt(pixels.shape).sum() ** 2
        wiener = (vectors * values**2 / (values**2 + ridge)) @ vectors.T + 1 / len(group)
        keep = np.eye(len(group)) - recipe.removal * (np.eye(len(group)) - wiener)
        share = np.outer(1 / (np.maximum(np.diag(keep), 0) + shrinking._LEAST_KEPT), taper)
        np.add.at(sums, pixels, share * (keep @ data))
        np.add.at(weights, pixels, share)
    mean = sums.reshape(height, -1)[:, :width] / weights.reshape(height, -1)[:, :width]
    expected = estimate[:, :width] + recipe.relaxation * (mean - estimate[:, :width])

    region.run(recipe, 0)
    np.testing.assert_allclose(region.estimate[0, :, :width], expected, atol=2e-4 * contrast)
    np.testing.assert_allclose(region.estimate[0] + region.residual[0], estimate + residual, atol=1e-4)


@pytest.mark.parametrize("recipe", ALL_PASSES)
def test_recipes_cover_every_pixel_and_fit_the_kernels(recipe):
    assert recipe.step <= min(recipe.height, recipe.width)
    assert recipe.members % 8 == recipe.window % 8 == 0


@pytest.mark.parametrize("recipe", ALL_PASSES)
def test_strips_that_run_together_touch_no_row_in_common(recipe):
    for height in range(recipe.window + recipe.height, 720):
        last = height - recipe.height
        strips = split_into_strips(grid(last, recipe.step, height // 7), recipe)
        tops = [np.clip(strip[[0, -1]] - recipe.window // 2, 0, last + 1 - recipe.window) for strip in strips]
        for upper, lower in zip(tops, tops[2:], strict=False):
            assert upper[1] + recipe.window + recipe.height - 1 <= lower[0]
