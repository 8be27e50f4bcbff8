"""Stacks: what neighbouring planes gain and cost, and the memory that a large stack takes."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from measure import peak_megabytes, race, run_sections, verdict
from scipy.ndimage import gaussian_filter
from skimage import data

from bayeslens.engine import denoise

sys.path.insert(0, str(Path(__file__).parents[1]))
from stack_scenes import scenes

SIDE = 256
LARGE_SHAPE = 256, 2048, 2048  # 2 GiB of 16-bit samples
SHOTS = 8  # Its planes repeat after so many, which is more than help each other.


def noises(clean):
    """Each noisy stack, with the σ to give."""
    rng = np.random.default_rng(0)
    white = rng.standard_normal(clean.shape, np.float32)
    grain = gaussian_filter(white, (0, 0.6, 0.6))
    return {
        "σ 25, given": (clean + 25 * white, 25),
        "photons": (np.float32(12 * rng.poisson(clean.clip(0) / 12)), None),
        "grain": (clean + 15 * grain / grain.std(), None),
    }


def psnr(clean, result):
    return 10 * np.log10(255**2 / np.mean((result - clean) ** 2))


def gain(clean, noisy, sigma, **options):
    """In dB over plane by plane: with neighbours, and of denoising the plain mean of all the planes."""
    alone, helped = (denoise(noisy, sigma, axes="TYX", neighbours=count, **options).image for count in (0, 6))
    mean = denoise(noisy.mean(axis=0), sigma and sigma / len(noisy) ** 0.5, **options).image
    return psnr(clean, helped) - psnr(clean, alone), psnr(clean, mean) - psnr(clean, alone)


def quality(**options):
    gains = {"still": [], "moving": []}
    for scene, clean in scenes(SIDE).items():
        row = {kind: gain(clean, *stack, **options) for kind, stack in noises(clean).items()}
        gains["still" if scene == "still" else "moving"] += [helped for helped, _ in row.values()]
        cells = [f"{kind} {helped:+.2f} ({mean:+.1f})" for kind, (helped, mean) in row.items()]
        print(f"       {scene}: {', '.join(cells)}", flush=True)
    verdict("least gain, still, dB", min(gains["still"]), at_least=2)
    verdict("least gain, moving, dB", min(gains["moving"]), at_least=0)


def nonlocal_quality():
    quality(method="nonlocal", effort="fast")


def speed():
    for scene in ("still", "unrelated"):
        noisy, sigma = noises(scenes(SIDE)[scene])["σ 25, given"]
        times = race(
            {count: partial(denoise, noisy, sigma, axes="TYX", neighbours=count) for count in (0, 6)}, 3
        )
        print(f"       {scene}: {times[6]:.2f} s, {times[6] / times[0]:.2f} times plane by plane")


def peak_of_command(count, *options):
    """On a still stack of `count` planes."""
    rng = np.random.default_rng(0)
    light = np.resize(np.tile(data.camera(), (4, 4)), LARGE_SHAPE[1:]) / 8
    shots = [(2 * rng.poisson(light) + 100).astype(np.uint16) for _ in range(min(count, SHOTS))]
    planes, shape = (shots[index % SHOTS] for index in range(count)), (count, *light.shape)
    with tempfile.TemporaryDirectory() as folder:
        words = ["denoise", f"{folder}/in.tif", "-o", f"{folder}/out.tif", *options]
        tifffile.imwrite(
            words[1], planes, shape=shape, dtype=np.uint16, imagej=True, metadata={"axes": "ZYX"}
        )
        peak = peak_megabytes(f"from bayeslens.engine.cli.main import main; assert main({words!r}) == 0")
    verdict(f"peak memory for {np.prod(shape) * 2 / 2**20:,.0f} MB of pixels, MB", peak, at_most=1000)


def memory():
    """The whole stack with the quickest method, and then the default on enough planes for six neighbours."""
    peak_of_command(
        LARGE_SHAPE[0], "--method=map", "--stride=8", "--fit=paper", "--sigma=8", "--neighbours=0"
    )
    peak_of_command(7)


def default_memory():
    """The whole stack with the default. It takes half an hour."""
    peak_of_command(LARGE_SHAPE[0])


if __name__ == "__main__":
    run_sections(quality, nonlocal_quality, speed, memory, default_memory)
