"""MAP against MMSE on the blocks of real images: figures 6 and 7 of Protter, Yavneh and Elad."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayeslens.engine.denoising.api import denoise
from bayeslens.engine.denoising.noise.white import add_noise
from bayeslens.engine.denoising.samples import sample_paths
from bayeslens.engine.experiments.description import SEED, Experiment, Panel, Row, Series
from bayeslens.engine.experiments.signals import MAP, MMSE
from bayeslens.engine.images import list_inputs, psnr, read_image, to_grey, white_level
from bayeslens.engine.jobs import checkpoint, in_stages, silent
from bayeslens.engine.options import Option

_PAPERS_SIGMAS = (10, 15, 20, 25, 30, 40, 50, 75)
_THRESHOLDS = (0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.5)
_TRIED = (0.1, 0.6, 0.8, 1.0)
_LARGEST_SIDE = 1024


def _clean_images(folder: str, images: int) -> list[np.ndarray]:
    """Grey, from 0 to 255 as in the paper. Of a large image, the middle."""
    found = []
    paths = [file.path for file in list_inputs([folder]).images] if folder else sample_paths()
    for path in paths[:images]:
        checkpoint()
        pixels = read_image(path)
        top, left = (max(0, (length - _LARGEST_SIDE) // 2) for length in pixels.shape[:2])
        found.append(
            to_grey(pixels[top : top + _LARGEST_SIDE, left : left + _LARGEST_SIDE])
            * (255 / white_level(pixels))
        )
    return found


def _gains(
    cleans: list[np.ndarray], sigma: float, stride: int, seed: int, fit: str, threshold: float | None
) -> np.ndarray:
    """MAP's and MMSE's PSNR above the noisy image's, 2×N."""
    gains = []
    with silent():
        for index, clean in enumerate(cleans):
            noisy = add_noise(clean, sigma, seed + index)
            mmse = denoise(noisy, sigma, method="mmse", stride=stride, fit=fit, threshold=threshold)
            likeliest = denoise(noisy, sigma, method="map", stride=stride, prior=mmse.prior)
            gains.append(
                [psnr(clean, result.image, 255) - psnr(clean, noisy, 255) for result in (likeliest, mmse)]
            )
    return np.transpose(gains)


def _noise_levels(folder: str, images: int, stride: int, seed: int) -> Iterator[Row]:
    cleans = _clean_images(folder, images)
    for sigma, step in in_stages(_PAPERS_SIGMAS):
        row: Row = {"sigma": sigma}
        with step:
            # As in the paper, each estimator gets the threshold that suits it best on average.
            tried = np.array(
                [_gains(cleans, sigma, stride, seed, "paper", threshold) for threshold in _TRIED]
            )
            best = tried[tried.mean(axis=2).argmax(axis=0), [0, 1]]
            for suffix, (likeliest, mmse) in (
                ("", best),
                ("-em", _gains(cleans, sigma, stride, seed, "em", None)),
            ):
                figures = {"map": likeliest.mean(), "mmse": mmse.mean(), "lead": np.mean(mmse - likeliest)}
                row |= {name + suffix: float(value) for name, value in figures.items()}
                row[f"lead{suffix}-std"] = float(np.std(mmse - likeliest))
        yield row


def _thresholds(folder: str, images: int, sigma: float, stride: int, seed: int) -> Iterator[Row]:
    cleans = _clean_images(folder, images)
    em = _gains(cleans, sigma, stride, seed, "em", None).mean(axis=1).tolist()
    for threshold, step in in_stages(_THRESHOLDS):
        with step:
            paper = _gains(cleans, sigma, stride, seed, "paper", threshold).mean(axis=1).tolist()
        yield {"threshold": threshold} | dict(
            zip(("map", "mmse", "map-em", "mmse-em"), paper + em, strict=True)
        )


_IMAGES = (
    Option("folder", "Images", "", "A folder of clean images. Without one, the sample photos are used."),
    Option("images", "At most", 7, "Only the folder's first images are used. The paper has seven.", (1, 200)),
)
_STRIDE = Option(
    "stride", "Stride", 8, "The step between 8×8 patches. The paper's blocks do not overlap.", (1, 8)
)
_GAIN_LABEL = "PSNR gain over the noisy image, dB"
_GAINS = (
    replace(MMSE, label="MMSE, the paper's fit"),
    replace(MAP, label="MAP, the paper's fit"),
    replace(MMSE, column="mmse-em", label="MMSE, EM", style="dashed"),
    replace(MAP, column="map-em", label="MAP, EM", style="dashed"),
)

EXPERIMENTS = (
    Experiment(
        "images",
        "Real images",
        "MMSE gains more than MAP at each of the paper's eight noise levels; the paper puts its lead at about 0.5 dB. "
        "The bars are one standard deviation over the images.",
        (*_IMAGES, _STRIDE, SEED),
        (
            Panel("sigma", "Noise σ, of 255", _GAIN_LABEL, _GAINS),
            Panel(
                "sigma",
                "Noise σ, of 255",
                "MMSE's lead over MAP, dB",
                (
                    Series("lead", "The paper's fit", 2, spread="lead-std"),
                    Series("lead-em", "EM", 4, "dashed", "lead-em-std"),
                ),
            ),
        ),
        _noise_levels,
    ),
    Experiment(
        "threshold",
        "The fit's threshold",
        "The paper says that a badly set threshold costs MMSE at most 0.1 dB and MAP up to 0.5 dB, so compare how "
        "flat the two curves are. EM, dashed, has no threshold to set.",
        (
            *_IMAGES,
            Option("sigma", "Noise σ, of 255", 25.0, "The strength of the noise.", (0.1, 255), ours=True),
            _STRIDE,
            SEED,
        ),
        (Panel("threshold", "Threshold T, in σ", _GAIN_LABEL, _GAINS),),
        _thresholds,
    ),
)
