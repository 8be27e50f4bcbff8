"""A user's function, model or folder of results, through the comparison that the window and the command share."""

import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from skimage import data

from bayeslens.engine import BayesLensError, add_noise, denoise, write_image
from bayeslens.engine.denoising.compare.comparison import Comparison
from bayeslens.engine.denoising.compare.matching import NamedFiles
from bayeslens.engine.denoising.compare.own.method import open_own
from bayeslens.engine.denoising.compare.own.spec import name_methods, parse_spec
from bayeslens.engine.denoising.compare.results import Failure, Request
from bayeslens.engine.denoising.inputs import NoiseSetting, NoisyInput
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.images import Image, open_image
from bayeslens.engine.jobs import Cancelled, Job

GREY, COLOUR = data.camera()[100:145, 200:270], data.astronaut()[60:105, 180:250]
FAULTS = """import ctypes, os, sys, time
def raises(image, sigma): return {}["key"]
def crops(image, sigma): return image[1:]
def forgets(image, sigma): image * 2
def spoils(image, sigma): return image * float("nan")
def exits(image, sigma): sys.exit("bye")
def leaves(image, sigma): os._exit(3)
def crashes(image, sigma): ctypes.string_at(0)
def hangs(image, sigma): time.sleep(600)
def asks(image, sigma): input()
"""


def request_for(image, *methods, sigma=20.0):
    image = image if isinstance(image, Image) else Image.from_array(image)
    return Request(
        NoisyInput(image, NoiseSetting(sigma, "white")), tuple(each.configure({}) for each in methods)
    )


def opened(text, time_limit=60):
    spec = parse_spec(str(text))
    return open_own(spec, spec.name(), time_limit)


def result_of(method, image=GREY, **options):
    return Comparison().run(request_for(image, method, **options))[-1]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    status = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return bool(status) and not status.startswith("Z")


def test_a_function_in_a_file_gives_what_it_gives_through_the_api_though_it_prints_and_imports(tmp_path):
    (tmp_path / "model.py").write_text("def shift(sigma):\n    return sigma / 2\n")
    source = (
        "import model\ndef f(image, sigma):\n    print('x' * 99999)\n    return image + model.shift(sigma)"
    )
    (file := tmp_path / "mine.py").write_text(source)
    with opened(file) as method:
        for clean in (GREY, COLOUR):
            expected = denoise(add_noise(clean, 20), 20, method=lambda image, sigma: image + sigma / 2).image
            assert np.array_equal(result_of(method, clean).pixels, expected)
        assert not method.changed
        (tmp_path / "model.py").write_text("def shift(sigma):\n    return 0\n")
        assert method.changed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.py", "model.py"]


@pytest.mark.parametrize(
    ("function", "words"),
    [
        ("raises", "KeyError: 'key' (faults.py, line 2)"),
        ("crops", "returned the shape (44, 70) for an image of (45, 70)"),
        ("forgets", "not NoneType"),
        ("spoils", "NaN"),
        ("exits", "SystemExit: bye"),
        ("leaves", "exit status 3"),
        ("crashes", "crashed" if os.name == "posix" else "OSError"),
        ("hangs", "time limit of 2 s"),
        ("asks", "EOFError"),
        ("absent", "faults.py has no function absent"),
    ],
)
def test_a_faulty_function_gets_a_message_and_the_other_methods_their_results(tmp_path, function, words):
    (file := tmp_path / "faults.py").write_text(FAULTS)
    published = []
    with opened(f"{file}:{function}", time_limit=2 if function == "hangs" else 60) as method:
        request = request_for(GREY, method, DENOISERS["wavelet"])
        results = Job(on_partial=published.append).run(lambda: Comparison(keep_going=True).run(request))
    (failure,) = [each for each in published if isinstance(each, Failure)]
    assert words in failure.message
    assert [result.name for result in results if result.ssim] == ["noisy", "wavelet"]


def test_a_cancelled_call_neither_holds_up_nor_answers_the_next(tmp_path):
    mark = tmp_path / "started"
    (file := tmp_path / "slow.py").write_text(
        f"import time\ndef f(image, sigma):\n    if sigma > 30:\n        open({str(mark)!r}, 'w').close()\n"
        "        time.sleep(0.2 if sigma < 50 else 600)\n    return image * 0 + sigma"
    )
    with opened(file) as method:
        for slow in (40.0, 60.0):
            job = Job()
            canceller = threading.Thread(target=lambda job=job: (wait_for(mark.exists), job.cancelled.set()))
            canceller.start()
            with pytest.raises(Cancelled):
                job.run(lambda slow=slow: result_of(method, sigma=slow))
            canceller.join()
            mark.unlink()
            assert (result_of(method, sigma=10.0).pixels == 10).all()


@pytest.mark.skipif(os.name != "posix", reason="It asks ps.")
def test_a_hanging_function_ends_when_the_program_is_killed_and_no_module_of_the_current_folder_runs(
    tmp_path,
):
    for name in ("pickle", "queue", "numpy", "bayeslens"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    (folder := tmp_path / "code").mkdir()
    (folder / "hang.py").write_text(
        "import os, time\ndef f(image, sigma):\n    os.mkdir(f'pid{os.getpid()}')\n    time.sleep(600)"
    )
    (folder / "main.py").write_text("from bayeslens.engine.cli.main import main\nmain()")
    write_image(folder / "a.png", GREY)
    words = ["compare", "code/a.png", "--sigma", "9", "--method", "code/hang.py"]
    with subprocess.Popen([sys.executable, folder / "main.py", *words], cwd=tmp_path) as program:
        try:
            wait_for(lambda: list(tmp_path.glob("pid*")))
        finally:
            program.kill()
    wait_for(lambda: not is_running(next(tmp_path.glob("pid*")).name[3:]))
    assert not (tmp_path / "ran").exists()


def test_new_weights_count_as_a_change(tmp_path):
    (weights := tmp_path / "net.pt").write_text("1")
    (file := tmp_path / "mine.py").write_text("WEIGHTS = 'net.pt'\ndef f(image, sigma): ...")
    before = opened(file).fingerprint(file, 1)
    assert opened(file).fingerprint(file, 1) == before
    weights.write_text("22")
    assert opened(file).fingerprint(file, 1) != before


def test_naming_a_method_runs_nothing_and_says_what_is_wrong(tmp_path):
    (file := tmp_path / "two.py").write_text(
        "raise SystemExit\ndef a(x, s): ...\ndef b(x, s, n=1): ...\ndef c(x): ..."
    )
    (broken := tmp_path / "broken.py").write_text("x = 1\ndef f(:")
    for text, words in (
        (file, "functions a, b; name one"),
        (broken, "line 2"),
        (tmp_path / "no.py", "Cannot read"),
    ):
        with pytest.raises(BayesLensError, match=words):
            parse_spec(str(text))
    (tmp_path / "v2").mkdir()
    (twin := tmp_path / "v2" / "two.py").write_text("def a(x, s): ...")
    assert name_methods(["mmse", f"{file}:a", str(twin), f"{file}:a"], DENOISERS)[0] == (
        "mmse",
        "two.py:a",
        "v2/two.py:a",
    )


def save_model(path, text):
    onnx = pytest.importorskip("onnx")
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> net {text}'), path)
    return path


@pytest.mark.parametrize(
    ("graph", "takes_sigma"),
    [
        ("(float[n,1,h,w] x) => (float[n,1,h,w] y) { y = Mul(x, x) }", False),
        ("(float[n,3,h,w] x) => (float[n,3,h,w] y) { y = Mul(x, x) }", False),
        ("(double[n,h,w,3] x) => (double[n,h,w,3] y) { y = Mul(x, x) }", False),
        ("(float[1,1,32,48] x) => (float[1,1,32,48] y) { y = Mul(x, x) }", False),
        ("(float[n,c,h,w] x, float[1] s) => (float[n,c,h,w] y) { y = Mul(x, s) }", True),
        ("(float[n,2,h,w] x) => (float[n,1,h,w] y) { y = ReduceProd<axes=[1]>(x) }", True),
        (
            "(float[n,1,h,w] x) => (float[n,1,h,w] y) { a = SpaceToDepth<blocksize=8>(x) b = Mul(a, a) "
            "y = DepthToSpace<blocksize=8>(b) }",
            False,
        ),
    ],
)
def test_a_model_of_any_usual_layout_gets_the_image_and_sigma_from_0_to_1(tmp_path, graph, takes_sigma):
    with opened(save_model(tmp_path / "net.onnx", graph)) as method:
        for clean in (GREY, COLOUR):
            noisy = add_noise(clean, 20)
            assert np.allclose(
                result_of(method, clean).pixels, noisy * (20 if takes_sigma else noisy) / 255, atol=1e-3
            )


def test_the_tiles_of_a_large_image_join_without_seams(tmp_path):
    from scipy.ndimage import maximum_filter

    graph = "(float[n,1,h,w] x) => (float[n,1,h,w] y) { y = MaxPool<kernel_shape=[9,9], pads=[4,4,4,4]>(x) }"
    clean = np.tile(GREY, (1, 31))
    with opened(save_model(tmp_path / "net.onnx", graph)) as method:
        assert np.allclose(
            result_of(method, clean).pixels, maximum_filter(add_noise(clean, 20), 9), atol=1e-3
        )


def test_a_file_that_is_no_denoising_model_gets_a_message(tmp_path):
    (text := tmp_path / "text.onnx").write_text("no model")
    pool = "(float[n,1,h,w] x) => (float[n,1,1,1] y) { y = GlobalMaxPool(x) }"
    for path, words in (
        (text, "text.onnx failed"),
        (save_model(tmp_path / "pool.onnx", pool), "returned the shape"),
    ):
        with opened(path) as method, pytest.raises(BayesLensError, match=words):
            result_of(method)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (["1.png", "10.png", "1_2.png"], "1.png"),
        (["1_mine.TIF", "1_2.png", "1_2_mine.png"], "1_mine.TIF"),
        (["1.png", "ann/1.npy", "bob/1.png"], "ann/1.npy"),
        (["sigma15/ann/1.tif", "sigma25/ann/1.tif", "sigma250/ann/1.tif"], "sigma25/ann/1.tif"),
        (["1.png", "1-sigma25-noisy.tif", "1-sigma2.5-noisy.tif"], "1-sigma25-noisy.tif"),
        (["bob/1.png", "1_2.png", "1.txt"], "has no file for 1.jpg."),
        (["sigma15/1.png", "1_noise_50.png"], "at σ 25, only at σ 15, 50"),
        (["1_a.png", "1_b.png"], "such as 1_a.png and 1_b.png"),
    ],
)
def test_a_result_is_found_by_name_subfolder_and_sigma_or_not_at_all(tmp_path, files, found):
    images, results = touch(tmp_path / "in", "ann/1.jpg", "ann/1_2.jpg"), touch(tmp_path / "out", *files)
    if found in files:
        assert NamedFiles(results).find(images / "ann/1.jpg", 25).path == results / found
    else:
        with pytest.raises(BayesLensError, match=found):
            NamedFiles(results).find(images / "ann/1.jpg", 25)


@pytest.mark.parametrize("white", [255, 65535])
def test_results_on_any_usual_scale_come_in_the_images_units(tmp_path, white):
    clean = (GREY.astype(np.uint16) * 257) if white > 255 else GREY
    write_image(tmp_path / "a.png", clean)
    saved = {
        "a.png": GREY,
        "a_16.png": GREY.astype(np.uint16) * 257,
        "a_unit.tif": GREY / np.float32(255),
        "a_same.tif": clean.astype(np.float32),
        "a_rgb.png": np.dstack([GREY] * 3),
    }
    for name, pixels in saved.items():
        (folder := tmp_path / name.replace(".", "-")).mkdir()
        write_image(folder / name, pixels)
        result = result_of(opened(folder), open_image(tmp_path / "a.png"))
        assert np.allclose(result.pixels, clean, rtol=1e-5), name
    np.save(folder / "a.npy", GREY[1:])
    with pytest.raises(BayesLensError, match=r"a\.npy is 70×44 grey, and the image is 70×45 grey"):
        result_of(opened(folder), open_image(tmp_path / "a.png"))
