"""The nonlocal denoiser against its peers and targets. docs/benchmarks/nonlocal.md gives method and figures."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from measure import data_folder, peak_megabytes, race, run_sections, seconds, verdict
from PIL import Image

from bayeslens.engine import denoise, psnr, read_image
from bayeslens.engine.denoising.methods.options import EFFORTS
from bayeslens.engine.denoising.noise import camera_noise
from bayeslens.engine.images import quantise, to_grey
from bayeslens.engine.jobs import use_threads

ROOT = Path(__file__).parents[2]
# bm3d needs ten minutes for all images, so its scores are kept. Delete the file to compute them again.
BM3D_SCORES = ROOT / "build" / "bm3d-scores.json"
SIGMAS = (15, 25, 50)
PARTS = {
    "Set12": ("set12", slice(12)),
    "Set12, first seven (tuned on)": ("set12", slice(7)),
    "Set12, last five": ("set12", slice(7, 12)),
    "Kodak in grey": ("kodakgrey", slice(6)),
    "Kodak": ("kodak", slice(6)),
}


@cache
def images(name):
    paths = sorted((data_folder() / name.removesuffix("grey")).glob("*.png"))
    return [(to_grey if name.endswith("grey") else np.float32)(read_image(path)) for path in paths]


def with_noise(image, sigma, seed):
    return (image + sigma * np.random.default_rng(seed).standard_normal(image.shape)).astype(np.float32)


def score(clean, result):
    return psnr(clean, np.clip(result, 0, 255), 255)


def scores(method, name, sigma):
    return [
        score(clean, method(with_noise(clean, sigma, seed), sigma)) for seed, clean in enumerate(images(name))
    ]


def ours(noisy, sigma, **options):
    return denoise(noisy, sigma, method="nonlocal", **options).image


def bm3d_package(noisy, sigma):
    import bm3d

    return 255 * (bm3d.bm3d_rgb if noisy.ndim == 3 else bm3d.bm3d)(noisy / 255, sigma / 255)


def bm3d_scores(name, sigma):
    known = json.loads(BM3D_SCORES.read_text()) if BM3D_SCORES.exists() else {}
    key = f"{version('bm3d')} {name} {sigma}"
    if key not in known:
        known[key] = scores(bm3d_package, name, sigma)
        BM3D_SCORES.parent.mkdir(exist_ok=True)
        BM3D_SCORES.write_text(json.dumps(known))
    return known[key]


def bm3dcpu(noisy, sigma, step):
    import vapoursynth

    core = vapoursynth.core
    blank = core.std.BlankClip(
        width=noisy.shape[1], height=noisy.shape[0], format=vapoursynth.GRAYS, length=1
    )

    def fill(n, f):
        frame = f.copy()
        np.divide(noisy, 255, out=np.asarray(frame[0]))
        return frame

    clip = core.std.ModifyFrame(blank, blank, fill)
    run = partial(core.bm3dcpu.BM3D, clip, sigma=1.4 * sigma, block_step=step, bm_range=9)
    with run(ref=run()).get_frame(0) as frame:
        return 255 * np.asarray(frame[0])


def methods():
    import cv2
    from skimage import restoration

    return {
        **{f"BayesLens {effort}": partial(ours, effort=effort) for effort in EFFORTS},
        "bm3dcpu, step 8": partial(bm3dcpu, step=8),
        "bm3dcpu, step 4": partial(bm3dcpu, step=4),
        "scikit-image wavelet": lambda y, s: restoration.denoise_wavelet(y, s, "sym8", rescale_sigma=False),
        "scikit-image TV": lambda y, s: restoration.denoise_tv_chambolle(y, 0.8 * s),
        "scikit-image NLM": lambda y, s: restoration.denoise_nl_means(y, 5, 6, h=0.6 * s, sigma=s),
        "OpenCV NLM": lambda y, s: cv2.fastNlMeansDenoising(quantise(y, np.uint8), None, s, 7, 21),
    }


def quality():
    for sigma in SIGMAS:
        found = {
            name: {"bm3d": bm3d_scores(name, sigma)}
            | {effort: scores(partial(ours, effort=effort), name, sigma) for effort in EFFORTS}
            for name in ("set12", "kodakgrey", "kodak")
        }
        for title, (name, part) in PARTS.items():
            means = {method: np.mean(each[part]) for method, each in found[name].items()}
            print(f"       {title}, σ {sigma}:", *(f"{method} {mean:.2f}" for method, mean in means.items()))
            verdict("default effort, dB", means["default"], at_least=means["bm3d"])
            if (title, sigma) == ("Set12", 25):
                verdict("best effort, dB", means["best"], at_least=30.28)


def speed():
    """Also draws the plot of PSNR against time."""
    noisy, everyone = with_noise(images("set12")[9], 25, 0), methods()
    times = race({name: partial(method, noisy, 25) for name, method in everyone.items()})
    times |= race({"bm3d": partial(bm3d_package, noisy, 25)}, repeats=1)
    # bm3dcpu gives a frame one core. Two frames at once, at half the time each, show it at its best.
    with ThreadPoolExecutor(2) as pool:
        for name in ("bm3dcpu, step 8", "bm3dcpu, step 4"):
            print(f"       {name}, a single frame: {1000 * times[name]:.0f} ms")
            pair = race({name: lambda name=name: list(pool.map(everyone[name], [noisy] * 2, [25] * 2))})
            times[name] = min(times[name], pair[name] / 2)
    means = {name: np.mean(scores(method, "set12", 25)) for name, method in everyone.items()}
    means["bm3d"] = np.mean(bm3d_scores("set12", 25))
    for name, time in times.items():
        print(f"       {name}: {means[name]:.2f} dB, {1000 * time:.0f} ms")
    with use_threads(1):
        alone = race({effort: partial(ours, noisy, 25, effort=effort) for effort in EFFORTS}, repeats=3)
    print("       on one thread:", *(f"{effort} {1000 * time:.0f} ms" for effort, time in alone.items()))
    verdict("default effort, times as fast as bm3d", times["bm3d"] / times["BayesLens default"], at_least=10)
    verdict("best effort, times as fast as bm3d", times["bm3d"] / times["BayesLens best"], at_least=2)
    verdict("fast effort, dB", means["BayesLens fast"], at_least=max(29.57, means["bm3dcpu, step 4"]))
    verdict(
        "fast effort, share of bm3dcpu's time",
        times["BayesLens fast"] / times["bm3dcpu, step 4"],
        at_most=0.5,
    )
    draw_plot(times, means)


def draw_plot(times, means):
    from matplotlib.figure import Figure

    figure = Figure((7.5, 4.6), dpi=120, layout="constrained")
    axes = figure.subplots()
    for prefix, colour in (("BayesLens", "tab:blue"), ("bm3dcpu", "0.45")):
        family = [name for name in times if name.startswith(prefix)]
        axes.plot(
            [1000 * times[name] for name in family], [means[name] for name in family], color=colour, lw=1
        )
    for name, time in times.items():
        point, is_ours = (1000 * time, means[name]), name.startswith("BayesLens")
        colour = "tab:blue" if is_ours else "0.3"
        axes.plot(*point, "o", color=colour)
        offset, alignment = ((4, 8), "right") if is_ours else ((7, -9), "left")
        label = name.removeprefix("BayesLens ") if name.endswith(("default", "best")) else name
        axes.annotate(label, point, offset, textcoords="offset points", ha=alignment, color=colour)
    axes.set(
        xscale="log", xlabel="Milliseconds for 512×512 pixels on two cores", ylabel="PSNR in dB (Set12, σ 25)"
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.1)
    axes.grid(alpha=0.25)
    (ROOT / "docs" / "images").mkdir(exist_ok=True)
    figure.savefig(ROOT / "docs" / "images" / "nonlocal-psnr-time.png")


def colour_speed():
    noisy = with_noise(images("kodak")[0], 25, 0)
    times = race({effort: partial(ours, noisy, 25, effort=effort) for effort in EFFORTS}, repeats=3)
    times["bm3d_rgb"] = seconds(partial(bm3d_package, noisy, 25))
    print("      ", *(f"{name} {1000 * time:.0f} ms" for name, time in times.items()))
    verdict("default effort, times as fast as bm3d_rgb", times["bm3d_rgb"] / times["default"], at_least=10)


def blind():
    def white(clean, sigma, seed):
        return with_noise(clean, sigma, seed), sigma

    for kind, add, sigmas, allowed in (
        ("white", white, SIGMAS, 0.15),
        ("camera", camera_noise, (8, 15, 25), 0.7),
    ):
        for name in ("set12", "kodakgrey", "kodak"):
            for sigma in sigmas:
                losses = []
                for seed, clean in enumerate(images(name)):
                    noisy, truth = add(clean, sigma, seed)
                    losses.append(score(clean, ours(noisy, truth)) - score(clean, ours(noisy, None)))
                what = f"{name}, {kind} noise of σ {sigma} (worst image {max(losses):.2f}), dB lost"
                verdict(what, np.mean(losses), at_most=allowed)


def photos():
    """Clean photos, and noisy ones after JPEG compression."""
    for name in ("set12", "kodak"):
        kept = [score(clean, ours(clean, None)) for clean in images(name)]
        print(
            f"       clean {name} against its result: mean {np.mean(kept):.1f} dB, least {min(kept):.1f} dB"
        )
    rows = []
    for seed, clean in enumerate(images("kodak")):
        file = io.BytesIO()
        Image.fromarray(quantise(camera_noise(clean, 15, seed)[0], np.uint8)).save(file, "JPEG", quality=80)
        noisy = np.asarray(Image.open(file))
        rows.append(
            [score(clean, each) for each in (noisy, ours(noisy, np.std(noisy - clean)), ours(noisy, None))]
        )
    print(
        "       camera noise, then JPEG: {:.2f} dB; as white noise {:.2f}; blind {:.2f}".format(
            *np.mean(rows, axis=0)
        )
    )


def large_photo(height, width):
    mosaic = np.hstack(images("kodak"))
    clean = np.tile(mosaic, (height // len(mosaic) + 1, width // mosaic.shape[1] + 1, 1))[:height, :width]
    return quantise(camera_noise(clean, 12)[0], np.uint8)


def large():
    small, big = large_photo(1155, 1732), large_photo(4000, 6000)
    two = race({"": partial(ours, small, None)}, repeats=3)[""]
    time = seconds(partial(ours, big, None))
    print(f"       2 megapixels {two:.2f} s, 24 megapixels {time:.1f} s")
    verdict("time per pixel, 24 against 2 megapixels", time / big.size / (two / small.size), at_most=1.2)


def threads():
    def on_threads(count, *arguments):
        with use_threads(count):
            denoise(*arguments, method="nonlocal")

    for name, repeats, arguments in (
        ("512×512 grey", 25, (with_noise(images("set12")[9], 25, 0), 25)),
        ("2 megapixels in colour, blind", 3, (large_photo(1155, 1732),)),
    ):
        times = race({count: partial(on_threads, count, *arguments) for count in (1, 2)}, repeats)
        verdict(f"{name}, two threads against one", times[1] / times[2], at_least=1.7)


def memory():
    path = ROOT / "build" / "large-photo.npy"
    path.parent.mkdir(exist_ok=True)
    np.save(path, large_photo(4000, 6000))
    code = f"import numpy; from bayeslens.engine import denoise; denoise(numpy.load({str(path)!r}), method='nonlocal')"
    verdict("24 megapixels, peak MB", peak_megabytes(code), at_most=2000)
    path.unlink()


if __name__ == "__main__":
    run_sections(quality, speed, colour_speed, blind, photos, large, threads, memory)
