"""What the panes are called, and how their numbers read."""

import math

from bayeslens.engine.denoising.compare.shots import NOISY, Shot

CLEAN = "clean"

# What a pane can show: its title, and what that is.
CONTENTS = {
    CLEAN: ("Clean", "The image as it was opened. The scores are measured against it."),
    NOISY: ("Noisy", "What every method is given."),
    "map": ("MAP", "Picks the one most likely set of patterns for each patch and drops all others."),
    "mmse": (
        "MMSE",
        "Averages over every possible set of patterns, each weighted by its probability. "
        "No estimator that sees one patch at a time can expect a smaller squared error.",
    ),
    "random-omp": ("Random-OMP", "Approximates MMSE by averaging a few randomly drawn sets of patterns."),
    "median": (
        "Median",
        "Takes the median of each pattern's possible strengths, for the least absolute error.",
    ),
    "nonlocal": (
        "Nonlocal",
        "The best method here: it finds patches that look alike and cleans them together. Use it for real photos.",
    ),
    "wavelet": ("Wavelet", "scikit-image's wavelet shrinkage, for comparison."),
    "tv": ("Total variation", "scikit-image's total variation, which favours flat areas with sharp edges."),
    "nl-means": ("Non-local means", "scikit-image's non-local means, which averages similar pixels nearby."),
}

SCORES_TIP = (
    "PSNR (dB): closeness to the clean image, pixel by pixel. Higher is better, and 0.5 dB can be seen.\n"
    "SSIM: closeness in local structure, up to 1.\n"
    "Time: how long the method took."
)


def title(content: str) -> str:
    return CONTENTS[content][0]


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def caption(shot: Shot) -> str:
    parts = []
    if shot.psnr is not None:
        parts.append("identical" if math.isinf(shot.psnr) else f"{shot.psnr:.2f} dB")
        parts.append(
            "SSIM …" if shot.ssim is None else "no SSIM" if math.isnan(shot.ssim) else f"SSIM {shot.ssim:.3f}"
        )
    if shot.method != NOISY and shot.done == 1:
        parts.append(duration(shot.seconds))
    elif shot.method == NOISY and shot.psnr is None:
        parts.append(f"σ {shot.noise.sigma:.3g}")
    return "  ·  ".join(parts)
