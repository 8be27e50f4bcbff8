"""The Landmarks tab against its targets. People in training and test never overlap."""

import os
import re
import statistics
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import platformdirs
from measure import data_folder, peak_megabytes, race, run_sections, seconds, verdict
from PIL import Image

from bayeslens.engine import (
    fit_eye_finder,
    fit_suggester,
    read_folder,
    read_image,
    read_landmarks,
    write_landmarks,
)
from bayeslens.engine.images import to_grey
from bayeslens.engine.jobs import thread_count
from bayeslens.engine.landmarks.analysis.review import review_faces
from bayeslens.engine.landmarks.formats import WRITABLE
from bayeslens.engine.landmarks.geometry import EyeFrame, as_pairs
from bayeslens.engine.landmarks.learning.patches import Patch
from bayeslens.engine.landmarks.learning.training import Studied, fit_model

SETS = [(name, thresholded) for name in ("imm", "london") for thresholded in (False, True)]
SPLITS = (11, 12, 13)


class FaceSet:
    def __init__(self, name, thresholded):
        folder = read_folder(data_folder() / name)
        self.title = f"{name}, {'thresholded' if thresholded else 'plain'}"
        self.scheme, self.faces = folder.scheme, folder.annotations
        self.points = np.array([face.points for face in self.faces])
        self.eyes = self.scheme.eye_centres(self.points)
        self.frames = [EyeFrame.of(eyes) for eyes in self.eyes]
        self.shapes = np.array(
            [frame.to_units(points) for frame, points in zip(self.frames, self.points, strict=True)]
        )
        self.people = np.array([re.split("[-_]", face.image)[0] for face in self.faces])
        self.images = [read_image(face.path) for face in self.faces]
        if thresholded:
            self.images = list(map(threshold, self.images, self.points))

    def split(self, seed, count=32):
        """`count` faces of half the people, and all faces of the others."""
        random = np.random.default_rng(seed)
        people = random.permutation(np.unique(self.people))
        training = np.isin(self.people, people[: len(people) // 2])
        return random.permutation(np.flatnonzero(training))[:count], np.flatnonzero(~training)

    def fit(self, rows):
        return fit_suggester([self.images[at] for at in rows], self.points[rows], self.scheme.eyes)

    def blended_errors(self, train, rows):
        """As `errors`, with the shipped networks' help as in the window."""
        studied = [Studied.of(self.images[at], self.points[at], self.scheme) for at in train]
        model = fit_model(self.scheme, studied, with_finder=False)
        found = [
            self.frames[at].to_units(model.suggest_at(self.images[at], self.frames[at]).points) for at in rows
        ]
        return np.abs(found - self.shapes[rows])

    def errors(self, suggester, rows):
        """In eye distances, for each face and point."""
        found = [self.frames[at].to_units(suggester.suggest(self.images[at], self.eyes[at])) for at in rows]
        return np.abs(found - self.shapes[rows])


def threshold(image, points):
    """Black and white, parted at the median grey of the face."""
    grey = to_grey(image)
    (left, top), (right, bottom) = points.min(axis=0).clip(0).astype(int), points.max(axis=0).astype(int)
    return (grey > np.median(grey[top:bottom, left:right])).astype(np.uint8) * 255


class Dlib:
    """dlib's shape predictor. It gets upright crops at one scale, whose making is not timed."""

    resolution, corner, shape = 120, -2 - 2.2j, (580, 480)

    def __init__(self, faces):
        import dlib

        self.dlib, self.faces, self.box = dlib, faces, dlib.rectangle(90, 180, 390, 500)

    @cache  # noqa: B019
    def crop(self, at):
        frame = self.faces.frames[at]
        view = Patch.of(self.faces.images[at], abs(frame.span) / self.resolution).view(
            frame, self.corner, self.resolution, self.shape
        )
        grey = to_grey(self.faces.images[at])
        return np.interp(view, (view.min(), view.max()), (grey.min(), grey.max())).astype(np.uint8)

    def trainer(self, rows):
        dlib, options = self.dlib, self.dlib.shape_predictor_training_options()
        options.oversampling_amount, options.nu, options.tree_depth = 50, 0.05, 2
        options.num_threads = thread_count()
        parts = (
            np.rint(as_pairs((self.faces.shapes[rows] - self.corner) * self.resolution)).astype(int).tolist()
        )
        objects = [
            [dlib.full_object_detection(self.box, [dlib.point(*point) for point in face])] for face in parts
        ]
        return partial(dlib.train_shape_predictor, [self.crop(at) for at in rows], objects, options)

    def errors(self, predictor, rows):
        found = [
            [complex(part.x, part.y) for part in predictor(self.crop(at), self.box).parts()] for at in rows
        ]
        return np.abs(np.array(found) / self.resolution + self.corner - self.faces.shapes[rows])


def suggestions():
    for faces in (FaceSet(*key) for key in SETS):
        peer, rows = Dlib(faces), []
        for seed in SPLITS:
            train, test = faces.split(seed)
            own, other = faces.errors(faces.fit(train), test), peer.errors(peer.trainer(train)(), test)
            mean = np.abs(faces.shapes[train].mean(axis=0) - faces.shapes[test])
            rows.append(
                [part for errors in (mean, other, own) for part in (errors.mean(), (errors < 0.05).mean())]
            )
        mean, mean_fine, other, other_fine, own, own_fine = 100 * np.mean(rows, axis=0)
        print(f"{faces.title}: error in % of the eye distance (and % of points within 5%)")
        print(
            f"  mean shape {mean:.2f} ({mean_fine:.0f}), dlib {other:.2f} ({other_fine:.0f}), "
            f"own {own:.2f} ({own_fine:.0f})"
        )
        verdict("error over dlib's", own / other, at_most=1)
        verdict("error over the mean shape's", own / mean, at_most=0.6)


def blending():
    for faces in (FaceSet(*key) for key in SETS):
        splits = [faces.split(seed) for seed in SPLITS]
        alone = np.array([faces.errors(faces.fit(train), test) for train, test in splits])
        blended = np.array([faces.blended_errors(train, test) for train, test in splits])
        print(
            f"{faces.title}: alone {alone.mean():.2%}, blended {blended.mean():.2%} ({(blended < 0.05).mean():.0%})"
        )
        verdict("blended over alone", blended.mean() / alone.mean(), at_most=1)


def training():
    for faces in (FaceSet(*key) for key in SETS):
        train, test = faces.split(SPLITS[0])
        own = race({"own": partial(faces.fit, train)}, repeats=3)["own"]
        other = seconds(Dlib(faces).trainer(train))
        each = seconds(partial(faces.errors, faces.fit(train), test)) / len(test)
        print(f"{faces.title}: own {own:.2f} s, dlib {other:.2f} s; a suggestion takes {1000 * each:.1f} ms")
        verdict("training time over dlib's", own / other, at_most=0.2)


def eyes():
    for faces in (FaceSet(*key) for key in SETS):
        for count in (3, 32):
            train, test = faces.split(SPLITS[0], count)
            finder = fit_eye_finder([faces.images[at] for at in train], faces.eyes[train])
            found = [faces.frames[at].to_units(finder.find(faces.images[at])) for at in test]
            errors = np.abs(np.array(found) - (-0.5, 0.5)).max(axis=1)
            print(
                f"{faces.title}, {count:2} faces: worse eye off by {np.median(errors):.1%}, "
                f"{(errors < 0.1).mean():.0%} within 10%"
            )


def plant(points, kind, scheme, random):
    """One of the slips that people make."""
    points, span = points.copy(), abs(EyeFrame.of(scheme.eye_centres(points)).span)
    angle = random.uniform(0, 2 * np.pi)
    step = span * random.uniform(0.2, 0.4) * np.array([np.cos(angle), np.sin(angle)])
    apart = [pair for pair in scheme.mirror if np.linalg.norm(np.subtract(*points[list(pair)])) > 0.2 * span]
    if kind == "point":
        points[random.integers(len(points))] += step
    elif kind == "sides":
        points = points[scheme.mirror_order]
    elif kind == "pair":
        pair = list(apart[random.integers(len(apart))])
        points[pair] = points[pair[::-1]]
    elif kind == "part":
        points[list(scheme.lines[random.integers(len(scheme.lines))])] += step
    else:  # A point was skipped, so the next few each took their neighbour's place.
        start = random.integers(len(points) - 6)
        points[start : start + 5] = points[start + 1 : start + 6]
    return points


def review():
    kinds = ["point"] * 4 + ["sides", "pair", "pair", "part", "part", "skip"]
    for name in ("imm", "london"):
        folder, caught, times = read_folder(data_folder() / name), [], []
        for seed in range(100, 120):
            random, faces = np.random.default_rng(seed), list(folder.annotations)
            planted = random.permutation(len(faces))[:10]
            for at, kind in zip(planted, kinds, strict=True):
                faces[at] = replace(faces[at], points=plant(faces[at].points, kind, folder.scheme, random))
            start = time.perf_counter()
            top = {finding.index for finding in review_faces(faces, folder.scheme)[: len(faces) // 10]}
            times.append(time.perf_counter() - start)
            caught.append([at in top for at in planted])
        counts = np.sum(caught, axis=1)
        print(
            f"{name}: fewest {counts.min()}, at least 9 in {(counts >= 9).sum()} of 20 trials, "
            f"{np.median(times):.2f} s each"
        )
        verdict("planted mistakes in the top tenth, of 10", counts.mean(), at_least=9)


def formats():
    folder = read_folder(data_folder() / "imm")
    faces = [replace(face, image=f"{copy}-{face.image}") for copy in range(10) for face in folder.annotations]
    with tempfile.TemporaryDirectory() as scratch:
        for key in WRITABLE:
            start = time.perf_counter()
            files = write_landmarks(Path(scratch, key), faces, key).files
            writing = time.perf_counter() - start
            os.utime(
                files[0].parent, (1e9, 1e9)
            )  # A folder that has just changed is listed anew for each file.
            reading = sum(seconds(partial(read_landmarks, file)) for file in files)
            print(f"{key:8} {len(faces)} faces: written in {writing:.2f} s, read in {reading:.2f} s")


@contextmanager
def landmarks_tab():
    """A window of 1440×900 with settings and user data of its own, and a folder for files."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtCore import QSettings
    from PySide6.QtWidgets import QApplication

    from bayeslens.gui.responsiveness import stay_responsive
    from bayeslens.gui.window import MainWindow

    stay_responsive(QApplication.instance() or QApplication([]))
    with tempfile.TemporaryDirectory() as scratch:
        platformdirs.user_data_path = lambda *_, **__: Path(scratch, ".user")
        window = MainWindow(QSettings(f"{scratch}/settings.ini", QSettings.Format.IniFormat), (), "Landmarks")
        window.resize(1440, 900)
        window.show()
        yield window.current_tab, Path(scratch)
        window.close()


def wait_until(condition):
    from PySide6.QtWidgets import QApplication

    while not condition():
        QApplication.processEvents()
        time.sleep(0.0002)


def pause(length):
    end = time.perf_counter() + length
    wait_until(lambda: time.perf_counter() > end)


def linked_folder(path, count, subfolders=0):
    """`count` names for one photo, in one folder or shared evenly among subfolders."""
    photo = (data_folder() / "imm" / "01-1m.jpg").read_bytes()
    for number in range(count):
        folder = path / f"person {number * subfolders // count + 1}" if subfolders else path
        folder.mkdir(parents=True, exist_ok=True)
        file = folder / f"face {number + 1}.jpg"
        if number % 1000 == 0:  # Disks limit the links to one file.
            (first := file).write_bytes(photo)
        else:
            os.link(first, file)
    return path


def open_times(tab, folder):
    """Seconds until the first image is painted, and until it can be marked."""
    tab.session.open(None)
    start = time.perf_counter()
    tab.open_paths([folder])
    wait_until(lambda: tab.canvas.picture.pixels is not None)
    shown = time.perf_counter() - start
    wait_until(lambda: tab.editor.ready)
    ready = time.perf_counter() - start
    wait_until(lambda: not tab.busy)
    return shown, ready


def browse(count):
    with landmarks_tab() as (tab, scratch):
        open_times(tab, linked_folder(scratch / "faces", count))
        for _ in range(min(count, 600)):
            tab.filmstrip.step(1)
            wait_until(lambda: tab.editor.ready)


def opening():
    with landmarks_tab() as (tab, scratch):
        trees = {(100, 0): [], (10_000, 0): [], (100_000, 5_000): []}
        paths = {size: linked_folder(scratch / f"{size}", *size) for size in trees}
        for trial in range(6):
            for size, found in trees.items():
                # A folder that was opened under this name would have the advantage of its stored place.
                paths[size] = paths[size].rename(scratch / f"{size} {trial}")
                found.append(open_times(tab, paths[size]))
    times = {size: 1000 * np.median(found[1:], axis=0) for size, found in trees.items()}
    for (count, subfolders), (shown, ready) in times.items():
        print(
            f"{count:,} images, {subfolders:,} subfolders: first shown in {shown:.1f} ms, ready in {ready:,.0f} ms"
        )
        if count > 100:
            verdict(f"time to the first image, {count:,} over 100", shown / times[100, 0][0], at_most=2)
    for count in (100, 10_000):
        code = (
            f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); import landmarks; "
            f"landmarks.browse({count})"
        )
        print(
            f"peak memory after stepping through up to 600 of {count:,} images: {peak_megabytes(code):.0f} MB"
        )


def stepping():
    with landmarks_tab() as (tab, scratch):
        random = np.random.default_rng(0)
        for number, source in enumerate(sorted((data_folder() / "london").glob("*.jpg"))[:8]):
            with Image.open(source) as image:
                pixels = np.asarray(image.resize((4000, 3000))) // 8 * 7 + random.integers(
                    0, 8, (3000, 4000, 1), np.uint8
                )
            Image.fromarray(pixels).save(scratch / f"{number}.jpg", quality=92)

        def decode():
            with Image.open(scratch / "0.jpg") as image:
                image.load()

        def step(offset=1):
            tab.filmstrip.step(offset)
            wait_until(lambda: tab.editor.ready)
            tab.canvas.viewport().repaint()

        decoding = race({"decode": decode}, repeats=5)["decode"]
        open_times(tab, scratch)
        steps = []
        for _ in range(7):
            pause(0.4)
            steps.append(seconds(step))
        pause(0.4)
        hurried = seconds(lambda: [step(-1) for _ in range(7)]) / 7
    print(f"with no pause at all, a step takes {1000 * hurried:.0f} ms")
    print(
        f"Pillow decodes in {1000 * decoding:.0f} ms; "
        f"a step after a look of 0.4 s takes {1000 * statistics.median(steps):.0f} ms"
    )
    verdict("step over decoding", statistics.median(steps) / decoding, at_most=0.5)


def dragging():
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    from bayeslens.engine.landmarks.annotation import PointState

    with landmarks_tab() as (tab, scratch):
        for source in sorted((data_folder() / "london").iterdir())[:16]:
            (scratch / source.name).write_bytes(source.read_bytes())
        open_times(tab, scratch)
        tab.session.edit("", (tab.editor.face.with_points(np.arange(2, 189), state=PointState.SUGGESTED),), 0)
        wait_until(lambda: not tab.busy)
        viewport = tab.canvas.viewport()
        for title, prepare in (
            ("one point, pulling 186", tab.canvas.fit),
            ("all 189", tab.editor.select_all),
        ):
            prepare()
            start = QPoint(
                *tab.canvas.projection().to_screen(tab.editor.face.points[129]).round().astype(int).tolist()
            )
            QTest.mousePress(viewport, Qt.MouseButton.LeftButton, pos=start)

            def frame(offset, start=start):
                QTest.mouseMove(viewport, start + QPoint(offset, offset // 2), 0)
                viewport.repaint()

            frames = [seconds(partial(frame, offset)) for offset in range(3, 103)]
            release = seconds(partial(QTest.mouseRelease, viewport, Qt.MouseButton.LeftButton, pos=start))
            print(
                f"{title}: median frame {1000 * np.median(frames):.1f} ms; "
                f"letting go and saving {1000 * release:.0f} ms"
            )
            verdict("95th percentile of a frame, in ms", 1000 * np.quantile(frames, 0.95), at_most=1000 / 60)


if __name__ == "__main__":
    run_sections(suggestions, blending, training, eyes, review, formats, opening, stepping, dragging)
