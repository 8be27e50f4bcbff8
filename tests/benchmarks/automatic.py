"""The default denoiser on real noise and against a trained network. docs/benchmarks/automatic.md has the figures."""

from functools import partial

import numpy as np
from measure import data_folder, mirrored_out, peak_megabytes, race, run_sections, seconds, verdict
from nonlocal_denoising import ROOT, SIGMAS, images, score, with_noise
from scipy.ndimage import gaussian_filter

from bayeslens.engine import camera_noise, denoise, read_image, use_threads
from bayeslens.engine.jobs.parallel import thread_count
from bayeslens.engine.runtime import import_onnxruntime

# What version 0.1.0 scored with its defaults.
RELEASED = {"polyu": 37.56, "cc": 36.49, "BPAE_G": 29.37, "fish": 23.19, "kodak": 48.6, "set12": 47.9}


def pairs(name):
    for path in sorted((data_folder() / "real-pairs" / name).glob("*_real.*")):
        yield (
            path.stem[:-5],
            read_image(path),
            read_image(path.with_name(path.name.replace("_real", "_mean"))),
        )


def ours(noisy, sigma=None, **options):
    return denoise(noisy, sigma, **options).image


def show(what, found):
    print(f"       {what}:", ", ".join(f"{name} {value:.2f}" for name, value in found.items()), flush=True)


def photos():
    import cv2

    methods = {
        "input": lambda noisy: noisy,
        "default": ours,
        "fast": partial(ours, effort="fast"),
        "best": partial(ours, effort="best"),
        "nonlocal": partial(ours, method="nonlocal"),
        "nonlocal at σ 14": partial(ours, sigma=14, method="nonlocal"),
        "OpenCV NLM": lambda noisy: cv2.fastNlMeansDenoisingColored(noisy[..., ::-1], None, 4, 8)[..., ::-1],
    }
    for name, least in (("polyu", 39.0), ("cc", 38.2)):
        rows = np.array(
            [[score(mean, each(noisy)) for each in methods.values()] for _, noisy, mean in pairs(name)]
        )
        show(name, dict(zip(methods, rows.mean(axis=0), strict=True)) | {"0.1.0": RELEASED[name]})
        if name == "polyu":  # Settings were fitted on every third crop.
            unseen = np.delete(rows, np.s_[::3], axis=0)
            show("the crops that were not fitted on", dict(zip(methods, unseen.mean(axis=0), strict=True)))
        verdict(f"{name}, dB", rows[:, 1].mean(), at_least=least)
        verdict(f"{name}, least gain of a crop", np.min(rows[:, 1] - rows[:, 0]), at_least=0)


def confocal():
    for (name, noisy, mean), least in zip(pairs("confocal"), (34.1, 31.3), strict=True):
        results = {
            "input": noisy,
            "default": ours(noisy),
            "nonlocal": ours(noisy, method="nonlocal"),
            "Gaussian blur": gaussian_filter(noisy.astype(float), 1.2),
        }
        show(name, {key: score(mean, each) for key, each in results.items()} | {"0.1.0": RELEASED[name]})
        verdict(f"{name}, dB", score(mean, results["default"]), at_least=least)
    scene, rng = images("set12")[9] / images("set12")[9].mean(), np.random.default_rng(0)
    for counts in (0.2, 1, 10):
        noisy = rng.poisson(counts * scene).astype(np.uint16)
        kept = [each.reshape(4, 128, 4, 128).mean(axis=(1, 3)) for each in (ours(noisy), noisy)]
        verdict(
            f"{counts} counts, % of light lost in a sixteenth",
            100 * np.abs(kept[0] / kept[1] - 1).max(),
            at_most=2,
        )


def clean():
    for name in ("kodak", "set12"):
        errors = [np.mean((ours(image) - image) ** 2) for image in images(name)]
        print(
            f"       {name}: {errors.count(0)} of {len(errors)} unchanged; 0.1.0 scored {RELEASED[name]} dB"
        )
        level = 10 * np.log10(255**2 / max(np.mean(errors), 1e-9))
        verdict(f"{name} against itself, dB of the mean error", level, at_least=45)


def known():
    for name in ("set12", "kodak"):
        for sigma in SIGMAS:
            found = {
                f"{method} {effort}": np.mean([
                    score(image, ours(with_noise(image, sigma, seed), sigma, method=method, effort=effort))
                    for seed, image in enumerate(images(name))
                ])
                for method in ("nonlocal", "auto")
                for effort in ("default", "best")
            }  # fmt: skip
            show(f"{name}, σ {sigma}", found)
            least = 30.60 if (name, sigma) == ("set12", 25) else found["nonlocal best"]
            verdict("best effort, dB", found["auto best"], at_least=least)


def blind():
    def white(image, sigma, seed):
        return with_noise(image, sigma, seed), sigma

    for kind, add, sigmas, allowed in (
        ("white", white, SIGMAS, 0.15),
        ("camera", camera_noise, (8, 15, 25), 0.7),
    ):
        for name in ("set12", "kodakgrey", "kodak"):
            for sigma in sigmas:
                rows = []
                for seed, image in enumerate(images(name)):
                    noisy, truth = add(image, sigma, seed)
                    results = ours(noisy), ours(noisy, truth), ours(noisy, truth, method="nonlocal")
                    rows.append([score(image, each) for each in results])
                unaided, *informed = np.mean(rows, axis=0)
                found = {"blind": unaided, "told": informed[0], "nonlocal, told": informed[1]}
                show(f"{name}, {kind} noise of σ {sigma}", found)
                verdict("dB lost", max(informed) - unaided, at_most=allowed)


def dncnn():
    """A network of DnCNN's shape, with random weights, on as many threads as we use."""
    from onnx import TensorProto, helper, numpy_helper

    rng, widths, nodes, weights = np.random.default_rng(0), [1, *[64] * 16, 1], [], []
    for layer in range(17):
        shape = widths[layer + 1], widths[layer], 3, 3
        weights.append(numpy_helper.from_array(rng.normal(0, 0.05, shape).astype(np.float32), f"w{layer}"))
        nodes.append(helper.make_node("Conv", [f"x{layer}", f"w{layer}"], [f"y{layer}"], pads=[1] * 4))
        nodes += [helper.make_node("Relu", [f"y{layer}"], [f"x{layer + 1}"])] * (layer < 16)
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 1, 512, 512])] for name in ("x0", "y16")
    ]
    graph = helper.make_graph(nodes, "dncnn", *ends, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    options.add_session_config_entry(
        "session.force_spinning_stop", "1"
    )  # Or it would slow the next contestant.
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda noisy: session.run(None, {"x0": noisy[None, None] / np.float32(255)})


def large_photo(height, width):
    """Real crops side by side, each at its own resolution."""
    crops = [noisy for _, noisy, _ in pairs("polyu")]
    rows = [
        np.hstack([crops[(row * 8 + column) % len(crops)] for column in range(-(-width // 512))])
        for row in range(-(-height // 512))
    ]
    return np.ascontiguousarray(np.vstack(rows)[:height, :width])


def speed():
    noisy = with_noise(images("set12")[9], 25, 0)
    times = race(
        {effort: partial(ours, noisy, 25, effort=effort) for effort in ("default", "best")}
        | {"DnCNN": partial(dncnn(), noisy)}
    )
    show("512×512 grey with σ, ms", {name: 1000 * time for name, time in times.items()})
    verdict("best effort, share of DnCNN's time", times["best"] / times["DnCNN"], at_most=0.5)
    against_the_filter(large_photo(512, 512), 9)


def against_the_filter(photo, repeats):
    """The nonlocal filter alone, with no σ, was the default of version 0.1.0."""
    times = race({method: partial(ours, photo, method=method) for method in ("auto", "nonlocal")}, repeats)
    show(f"a photo of {photo.shape[:2]}, s", times)
    verdict("share of the nonlocal filter's time", times["auto"] / times["nonlocal"], at_most=0.5)
    return times["auto"]


def large():
    photo = large_photo(3000, 4000)
    on_all_threads = against_the_filter(photo, 2)
    with use_threads(1):
        verdict("two threads against one", seconds(partial(ours, photo)) / on_all_threads, at_least=1.7)


def unsmoothed():
    """Large photos whose noise no camera has smoothed, which get the fast passes and a network."""
    for name in ("Dog", "Frog"):
        photo = read_image(data_folder() / "real-noise" / f"{name}.png")
        against_the_filter(mirrored_out(photo, 3000, 4000), 1)
    clean = mirrored_out(np.hstack(images("kodak")), 700, 3000)
    for kind, (noisy, noise) in {
        "white noise of σ 25": (with_noise(clean, 25, 0), 25),
        "camera noise of σ 15": camera_noise(clean, 15),
    }.items():
        results = {
            "blind": ours(noisy),
            "told": ours(noisy, noise),
            "best, told": ours(noisy, noise, effort="best"),
            "nonlocal, told": ours(noisy, noise, method="nonlocal"),
        }
        found = {name: score(clean, result) for name, result in results.items()}
        show(f"Kodak side by side, {kind}", found)
        verdict("dB lost", found["nonlocal, told"] - found["blind"], at_most=0.15 if noise == 25 else 0.7)


def memory():
    path = ROOT / "build" / "large-photo.npy"
    path.parent.mkdir(exist_ok=True)
    np.save(path, large_photo(4000, 6000))
    code = f"import numpy; from bayeslens.engine import denoise; denoise(numpy.load({str(path)!r}))"
    verdict("24 megapixels, peak MB", peak_megabytes(code), at_most=2000)
    path.unlink()


if __name__ == "__main__":
    run_sections(photos, confocal, clean, known, blind, speed, large, unsmoothed, memory)
