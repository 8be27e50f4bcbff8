from dataclasses import replace

import numpy as np
import pytest
from skimage import data

from bayeslens.engine import add_noise, denoise, psnr
from bayeslens.engine.denoising.compare.comparison import Comparison
from bayeslens.engine.denoising.compare.results import Request
from bayeslens.engine.denoising.inputs import NoiseSetting, NoisyInput
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.images import Image
from bayeslens.engine.jobs import Cancelled, Job


def request_for(pixels, method, **options):
    source = NoisyInput(Image.from_array(pixels), NoiseSetting(25.0, "white"))
    return Request(source, (DENOISERS.configure(method, options),))


def test_a_preview_starts_from_the_last_fit_and_is_nearly_as_good():
    clean, comparison = data.camera()[:256, 128:384], Comparison()
    request = request_for(clean, "mmse", stride=8)
    comparison.run(request)
    moved = replace(request, input=replace(request.input, noise=NoiseSetting(28.0, "white")))
    preview, settled = comparison.run(replace(moved, preview=True))[-1], comparison.run(moved)[-1]
    assert preview.approximate
    assert preview.psnr == pytest.approx(settled.psnr, abs=0.05)
    assert np.array_equal(settled.pixels, denoise(add_noise(clean, 28), 28, method="mmse", stride=8).image)


@pytest.mark.parametrize("method", ["nonlocal", "mmse"])
def test_on_a_large_image_the_part_in_view_comes_first_and_cancelled_work_resumes(method):
    clean, focus = np.tile(data.camera(), (3, 3))[:1100], np.s_[900:1000, 1400:1500]
    request = replace(request_for(clean, method, effort="fast", stride=8), focus=focus)
    expected = denoise(add_noise(clean, 25), 25, method=method, effort="fast", stride=8).image
    comparison, seen = Comparison(), []

    def stop_at_first_sight(result):
        if result.name == method:
            seen.append((result.done, result.pixels[focus].copy()))
            job.cancelled.set()

    job = Job(on_partial=stop_at_first_sight)
    with pytest.raises(Cancelled):
        job.run(lambda: comparison.run(request))
    assert seen[0][0] < 0.5
    assert np.array_equal(seen[0][1], expected[focus])
    finished = comparison.run(request)[-1]
    assert np.array_equal(finished.pixels, expected)
    assert finished.psnr == psnr(clean, expected)
