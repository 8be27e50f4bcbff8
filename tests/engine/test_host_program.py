"""A program that uses the engine finds its process as it left it."""

import json
import os
import subprocess
import sys

import pytest

from bayeslens.engine.runtime import import_onnxruntime

SCRIPT = """
import builtins, gc, importlib, json, locale, logging, os, pkgutil, random, signal, sys, threading, warnings
import numba, numpy as np, PIL.Image, PIL.ImageFile, scipy.linalg, threadpoolctl

def state():
    hooks = [builtins.__import__, sys.excepthook, sys.unraisablehook, threading.excepthook, warnings.showwarning]
    return {
        "hooks": repr([*hooks, sys.stdout, sys.stderr]),
        "signals": repr([signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)]),
        "interpreter": [sys.getswitchinterval(), sys.getrecursionlimit(), *sys.path],
        "collector": [gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()],
        "environment": [dict(os.environ), os.getcwd(), locale.setlocale(locale.LC_ALL)],
        "logging": repr([logging.root.handlers, logging.root.level, logging.root.manager.disable]),
        "warnings": repr(warnings.filters),
        "random": [hash(random.getstate()[1]), np.random.get_state()[1].tolist(), np.random.get_state()[2]],
        "numpy": repr([np.geterr(), np.get_printoptions()]),
        "blas": sorted({each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"}),
        "pillow": [PIL.Image.MAX_IMAGE_PIXELS, PIL.ImageFile.LOAD_TRUNCATED_IMAGES],
        "numba": repr([(name, value) for name, value in sorted(vars(numba.config).items()) if name.isupper()]),
        "qt": "PySide6" in sys.modules,
    }

# What these libraries change as they load is not the engine's doing.
import imageio.v3, requests, scipy.ndimage, scipy.optimize, scipy.sparse, scipy.special, skimage.restoration

before = state()
import bayeslens.engine as engine
for module in pkgutil.walk_packages(engine.__path__, "bayeslens.engine."):
    importlib.import_module(module.name)
image = np.random.default_rng(0).integers(0, 255, (96, 96), np.uint8)
for name in ("a.png", "a.jpg", "a.tif"):
    engine.write_image(name, image)
    engine.read_image(name)
with engine.use_threads(2):
    engine.denoise(image, method="mmse", stride=8)
print(json.dumps([before, state()]))
"""


def test_importing_and_using_the_engine_changes_nothing_in_the_process(tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "2"},
        capture_output=True,
        text=True,
        timeout=500,
    )
    assert result.returncode == 0, result.stderr
    before, after = json.loads(result.stdout)
    assert after == before


@pytest.mark.parametrize("before", [None, "0"])
def test_onnxruntime_is_imported_with_its_telemetry_off_and_the_environment_is_put_back(
    tmp_path, monkeypatch, before
):
    name = "ORT_DISABLE_TELEMETRY"
    (tmp_path / "onnxruntime.py").write_text(f"import os\nseen = os.environ.get('{name}')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(
        sys.modules, "onnxruntime", None
    )  # So that the real one, or none, is there afterwards.
    del sys.modules["onnxruntime"]
    monkeypatch.setenv(name, before) if before else monkeypatch.delenv(name, raising=False)
    assert import_onnxruntime().seen == "1"
    assert os.environ.get(name) == before
