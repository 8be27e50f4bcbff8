"""The patch estimators and the Denoise tab, against scikit-image."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np
from measure import data_folder, race, run_sections, verdict
from skimage import data, restoration

from bayeslens import engine, gui
from bayeslens.engine import add_noise, denoise, psnr, read_image

NOISY = add_noise(data.camera(), 25)  # float32, on which the peers are at their fastest
PEERS = {
    "wavelet": lambda: restoration.denoise_wavelet(NOISY, 25, "sym8", rescale_sigma=False),
    "non-local means": lambda: restoration.denoise_nl_means(NOISY, 5, 6, h=15, sigma=25),
}
REFERENCE = {10: (32.59, 32.52, 31.88), 25: (27.74, 27.67, 26.81), 50: (24.31, 24.23, 23.28)}

IMPORTS = """
import time; start = time.perf_counter()
import imageio.v3, numba, numpy, scipy, skimage, pyqtgraph
from PySide6 import QtWidgets
print(time.perf_counter() - start)
"""
FIRST_COMPARISON = """
import time; start = time.perf_counter()
import os
from bayeslens.gui import app
def watch(window):
    from PySide6.QtCore import QTimer
    session = window.current_tab.session
    def check():
        if all(map(session.is_final, ("map", "mmse", "random-omp"))):
            window.repaint()
            print(time.perf_counter() - start, flush=True)
            os._exit(0)
    session.result_arrived.connect(lambda: QTimer.singleShot(0, check))
open_window = app.open_window
app.open_window = lambda *arguments: watch(open_window(*arguments))
app.main([])
"""


def show_times(times):
    for name, value in times.items():
        print(f"       {name}: {value * 1000:.1f} ms")


def quality():
    cleans = [read_image(path) for path in sorted((data_folder() / "set12").iterdir())]
    methods = ("mmse", "random-omp", "map", "median")
    for sigma, targets in REFERENCE.items():
        scores = []
        for seed, clean in enumerate(cleans):
            noisy = add_noise(clean, sigma, seed)
            prior = denoise(noisy, sigma, method="mmse", stride=8).prior
            runs = [(method, 8) for method in methods] + [
                ("mmse", 1),
                ("wavelet", 1),
                ("tv", 1),
                ("nl-means", 1),
            ]
            scores.append(
                [psnr(clean, denoise(noisy, sigma, method=m, stride=s, prior=prior).image) for m, s in runs]
            )
        means = np.mean(scores, axis=0)
        for method, mean, target in zip(methods, means, targets, strict=False):
            verdict(f"σ {sigma}, {method}, dB", mean, at_least=target - 0.05)
        print(
            "      ",
            ", ".join(
                f"{m} at stride {s} {mean:.2f}" for (m, s), mean in zip(runs[3:], means[3:], strict=True)
            ),
        )


def speed():
    prior = denoise(NOISY, 25, method="mmse", stride=8).prior
    times = race(
        {
            **PEERS,
            "mmse, given a prior": lambda: denoise(NOISY, 25, method="mmse", stride=8, prior=prior),
            "mmse, with the fit": lambda: denoise(NOISY, 25, method="mmse", stride=8),
            "map, given a prior": lambda: denoise(NOISY, 25, method="map", stride=8, prior=prior),
            "random-omp, given a prior": lambda: denoise(
                NOISY, 25, method="random-omp", stride=8, prior=prior
            ),
            "mmse at stride 1, given a prior": lambda: denoise(NOISY, 25, method="mmse", prior=prior),
        },
        repeats=25,
    )
    show_times(times)
    verdict("MMSE given a prior / wavelet", times["mmse, given a prior"] / times["wavelet"], at_most=0.5)
    verdict(
        "MMSE with the fit / non-local means",
        times["mmse, with the fit"] / times["non-local means"],
        at_most=0.5,
    )


def slider():
    """From a step of the slider until all three estimator panes have painted its result."""
    from PySide6.QtCore import QEventLoop, QSettings, QTimer
    from PySide6.QtWidgets import QApplication

    from bayeslens.gui.responsiveness import stay_responsive
    from bayeslens.gui.window import MainWindow

    application = QApplication([])
    stay_responsive(application)
    with tempfile.TemporaryDirectory() as folder:
        window = MainWindow(QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat))
        window.show()
        tab = window.current_tab

        def wait_until(condition):
            while not condition():
                application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

        def has_painted(pane):
            result, picture = tab.session.results[pane.choice.value()], pane.view.picture
            return (
                result.sigma == tab.controls.sigma.value()
                and picture.pixels is result.pixels
                and picture.painted
            )

        ticker = QTimer(interval=5)
        ticker.start()
        wait_until(lambda: not tab.busy)
        steps = []
        for position in [*range(51, 66), *range(64, 49, -1)]:
            start = time.perf_counter()
            tab.controls.sigma.slider.setValue(position)
            wait_until(lambda: all(map(has_painted, tab.viewer.panes[2:5])))
            steps.append(time.perf_counter() - start)
        window.close()
    times = race({"non-local means": PEERS["non-local means"]}) | {"slider step": statistics.median(steps)}
    show_times(times)
    verdict("slider step / non-local means", times["slider step"] / times["non-local means"], at_most=0.25)


def start():
    for package in (engine, gui):  # As pip does on installing.
        compileall.compile_dir(package.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:

        def timed(script):
            environment = os.environ | {"XDG_CONFIG_HOME": folder}
            return float(
                subprocess.run(
                    [sys.executable, "-c", script], env=environment, capture_output=True, check=True
                ).stdout
            )

        rounds = [(timed(IMPORTS), timed(FIRST_COMPARISON)) for _ in range(6)][1:]
    imports, first = np.median(rounds, axis=0)
    show_times({"importing the dependencies": imports, "first comparison on screen": first})
    verdict("first comparison / imports", first / imports, at_most=1.5)


if __name__ == "__main__":
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")) and sys.platform == "linux":
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    run_sections(quality, speed, start, slider)
