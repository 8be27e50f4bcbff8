"""Every feature on small and large input, through the API, the command and the window.

The command's time includes starting Python, and the window's runs from the request until the tab is idle.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import data_folder, mirrored_out, run_sections, seconds

from bayeslens import engine
from bayeslens.engine.denoising.samples import sample_paths
from bayeslens.engine.experiments.catalogue import EXPERIMENTS

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
SCRATCH = tempfile.TemporaryDirectory()
OUT = Path(SCRATCH.name)
os.environ["XDG_DATA_HOME"] = os.environ["XDG_CACHE_HOME"] = str(OUT / "user")  # No earlier run is recalled.
COMMAND = "import sys; from bayeslens.engine.cli.main import main; sys.exit(main())"


def warm(work):
    work()
    return seconds(work)


def command(*words):
    line = [sys.executable, "-c", COMMAND, *map(str, words), *["--overwrite"] * (words[0] != "suggest")]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True))


def window(title, prepare, act):
    """Seconds until the tab is idle after `act`, and the longest that the event loop was kept waiting."""
    from PySide6.QtCore import QEventLoop, QSettings, QTimer
    from PySide6.QtWidgets import QApplication

    from bayeslens.gui.responsiveness import stay_responsive
    from bayeslens.gui.window import MainWindow

    if not QApplication.instance():
        stay_responsive(QApplication([]))
    shown = MainWindow(QSettings(tempfile.mktemp(dir=OUT), QSettings.Format.IniFormat), title=title)
    shown.show()
    tab, loop, ticks, timer = shown.current_tab, QEventLoop(), [], QTimer(interval=5)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()) or tab.busy or loop.quit())
    timer.start()
    for step in (prepare, act):
        loop.exec()
        ticks[:] = [time.perf_counter()]
        step(tab)
    loop.exec()
    shown.close()
    return ticks[-1] - ticks[0], np.diff(ticks).max()


def show(what, api, cli, shown=None):
    in_window = f"{shown[0]:.2f} s | {shown[1] * 1000:.0f} ms" if shown else "|"
    print(f"| {what} | {f'{api:.2f} s' if api else ''} | {cli:.2f} s | {in_window} |", flush=True)


def denoising():
    photo = engine.read_image(data_folder() / "real-noise" / "Dog.png")
    large = mirrored_out(photo, 3000, 4000)
    engine.write_image(OUT / "small.jpg", photo)
    engine.write_image(OUT / "large.jpg", large)
    for method, options in (("auto", {}), ("nonlocal", {}), ("mmse", {"stride": 8})):
        engine.denoise(photo, method=method, **options)
        for path, size in ((OUT / "small.jpg", "0.2"), (OUT / "large.jpg", "12")):

            def prepare(tab, method=method, options=options):
                tab.session.set_added(None)
                tab.viewer.choose(1, method)
                tab.session.adjust(**options)

            flags = [f"--{name}={value}" for name, value in options.items()]
            show(
                f"{' '.join([method, *flags])}, {size} MP in colour",
                seconds(
                    lambda path=path, method=method, options=options: engine.denoise(
                        engine.read_image(path), method=method, **options
                    )
                ),
                command("denoise", path, "-o", OUT / "out.png", "--method", method, *flags),
                window("Denoise", prepare, lambda tab, path=path: tab.open_paths([path])),
            )
    folder = data_folder() / "set12"
    api = seconds(lambda: [engine.denoise(engine.read_image(path), 25) for path in folder.iterdir()])
    show("auto, a folder of 12", api, command("denoise", folder, "-o", OUT / "folder", "--sigma", 25))


def landmarks():
    for name in ("imm", "london"):
        folder = data_folder() / name
        show(
            f"read the landmarks of {name}",
            warm(lambda folder=folder: engine.read_folder(folder)),
            command("convert", folder, "-o", OUT / "points.csv"),
            window("Landmarks", lambda tab: None, lambda tab, folder=folder: tab.open_paths([folder])),
        )


def suggesting():
    for name in ("imm", "london"):
        paths, copies = (
            sorted((data_folder() / name).glob("*.jpg")),
            [OUT / f"{name}-{copy}" for copy in "ab"],
        )
        for folder in copies:
            folder.mkdir()
            for path in paths:
                shutil.copy(path, folder)
        show(
            f"suggest points for the {len(paths)} photos of {name}",
            seconds(lambda paths=paths: [engine.find_faces(engine.read_image(path)) for path in paths]),
            command("suggest", copies[0]),
            window(
                "Landmarks",
                lambda tab, folder=copies[1]: tab.open_paths([folder]),
                lambda tab: tab.suggesting.suggest_all(),
            ),
        )


def using_points():
    """The window shows a result, where the command writes it."""
    for name in ("imm", "london"):
        folder = data_folder() / name
        for use, output in (("align", f"{name}-crops"), ("average", "mean.png"), ("measure", "table.csv")):
            show(
                f"{use} {name}",
                None,
                command(use, folder, "-o", OUT / output),
                window(
                    "Landmarks",
                    lambda tab, folder=folder: tab.open_paths([folder]),
                    lambda tab, use=use: tab.uses.show(use.capitalize()),
                ),
            )


def scoring():
    def prepare(tab):
        tab.show_scoreboard(True)

    methods = "noisy", "map", "mmse", "random-omp", "auto"
    show(
        "score the samples at three σ",
        None,
        command("compare", *sample_paths(), "--sigma", 15, 25, 50, "--stride", 8, "--method", *methods),
        window("Denoise", prepare, lambda tab: tab.board_commands.run.trigger()),
    )


def fixing_photos():
    sitters = [engine.read_image(path) for path in sorted((data_folder() / "london").glob("*.jpg"))[:6]]
    group = np.vstack([np.hstack(sitters[:3]), np.hstack(sitters[3:])])
    engine.restore_photo(group[::8, ::8])
    for step, size in ((4, "0.7"), (1, "11")):
        path = OUT / f"group-{step}.jpg"
        engine.write_image(path, group[::step, ::step])
        show(
            f"restore six faces in {size} MP",
            seconds(lambda path=path: engine.restore_photo(engine.read_image(path))),
            command("restore", path, "-o", OUT / "out.jpg"),
            window("Restore", lambda tab: None, lambda tab, path=path: tab.open_paths([path])),
        )


def restoring():
    def experiment(folder):
        faces = engine.load_face_set(folder)
        seen, (x, y, test) = engine.degrade(faces.images, "threshold"), engine.split_by_person(faces.subjects)
        engine.fit_restorer(faces.images[x], faces.points[x], seen[y], faces.points[y]).restore(seen[test])

    for name in ("imm", "london"):
        folder = data_folder() / name
        show(
            f"load, fit and restore {name}, in colour",
            warm(lambda folder=folder: experiment(folder)),
            command("restore", "--experiment", folder, "-o", OUT / name),
            window(
                "Restore",
                lambda tab: tab.show_experiment(),
                lambda tab, folder=folder: tab.open_paths([folder]),
            ),
        )


def experiments():
    for row, name in enumerate(EXPERIMENTS):
        cli = command("experiment", name, "-o", OUT / "table.csv")
        shown = (
            window("Experiments", lambda tab, row=row: tab.list.setCurrentRow(row), lambda tab: tab.run())
            if row == 0
            else None
        )
        show(f"experiment {name}", seconds(lambda name=name: engine.run_experiment(name)), cli, shown)


if __name__ == "__main__":
    print("| Job | API | Command | Window | Longest stall |\n|---|---|---|---|---|")
    with SCRATCH:
        run_sections(
            denoising, scoring, landmarks, suggesting, using_points, fixing_photos, restoring, experiments
        )
