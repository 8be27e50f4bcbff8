from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from skimage import data

from bayeslens.engine import add_noise, denoise, psnr
from bayeslens.engine.denoising.compare.comparison import Comparison
from bayeslens.engine.denoising.compare.scene import Scene, Source
from bayeslens.engine.denoising.compare.shots import Request
from bayeslens.engine.denoising.settings import Settings
from bayeslens.engine.images import Picture
from bayeslens.engine.jobs import Cancelled, Job


def scene_of(pixels, sigma):
    return Scene(Source(Path("photo.png"), Picture(pixels), 255.0), "white", sigma)


def test_a_preview_starts_from_the_last_fit_and_is_nearly_as_good():
    clean, comparison = data.camera()[:256, 128:384], Comparison()
    request = Request(scene_of(clean, 25.0), Settings(stride=8), ("mmse",))
    comparison.run(request)
    moved = replace(request, scene=replace(request.scene, sigma=28.0))
    preview, settled = comparison.run(replace(moved, preview=True))[-1], comparison.run(moved)[-1]
    assert preview.approximate
    assert preview.psnr == pytest.approx(settled.psnr, abs=0.05)
    assert np.array_equal(settled.pixels, denoise(add_noise(clean, 28), 28, method="mmse", stride=8).image)


@pytest.mark.parametrize("method", ["nonlocal", "mmse"])
def test_on_a_large_image_the_part_in_view_comes_first_and_cancelled_work_resumes(method):
    clean, focus = np.tile(data.camera(), (3, 3))[:1100], np.s_[900:1000, 1400:1500]
    request = Request(scene_of(clean, 25.0), Settings(effort="fast", stride=8), (method,), focus=focus)
    expected = denoise(add_noise(clean, 25), 25, method=method, effort="fast", stride=8).image
    comparison, seen = Comparison(), []

    def stop_at_first_sight(shot):
        if shot.method == method:
            seen.append((shot.done, shot.pixels[focus].copy()))
            job.cancelled.set()

    job = Job(on_partial=stop_at_first_sight)
    with pytest.raises(Cancelled):
        job.run(lambda: comparison.run(request))
    assert seen[0][0] < 0.5
    assert np.array_equal(seen[0][1], expected[focus])
    finished = comparison.run(request)[-1]
    assert np.array_equal(finished.pixels, expected)
    assert finished.psnr == psnr(clean, expected)
