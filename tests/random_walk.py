"""An impatient user: seeded random clicks, drags, keys and files, all over the real window."""

import random
import runpy
import threading
import time
from collections import Counter, deque
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import platformdirs
import tifffile
from face_folders import two_astronauts
from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QAction, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QPushButton,
    QTabBar,
    QToolButton,
    QWidget,
)
from shiboken6 import isValid
from skimage import data

from bayeslens.engine import (
    Annotation,
    BayesLensError,
    add_noise,
    denoise,
    draw_faces,
    write_image,
)
from bayeslens.engine.denoising.noise import camera_noise
from bayeslens.engine.faces.datasets import london
from bayeslens.engine.faces.datasets.eye_corrections import read_corrections
from bayeslens.engine.faces.whole.api import restore_photo
from bayeslens.engine.images import Image
from bayeslens.engine.landmarks.annotation import same_faces
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, write_annotations
from bayeslens.gui.widgets import dialogs, export_dialog
from bayeslens.gui.widgets.image_view import ImageView
from bayeslens.gui.window import TAB_TIPS, MainWindow

LEFT, NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CONTROLS = (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QTabBar,
    QAbstractScrollArea,
)
KEYS = [
    getattr(Qt.Key, f"Key_{name}")
    for name in ["Left", "Right", "Up", "Down", "Space", "Return", "Tab", "Escape", "Delete"]
]
MODIFIERS = [NO_KEY] * 4 + [Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier]

OWN_FUNCTIONS = {
    "dims.py": "image * 0.9 + sigma",
    "raises <i>.py": "image if image.ndim == 2 else image[0, 0, 0, 0]",
    "exits.py": "os._exit(1)",
}


def make_files(root):
    """Folders of awkward photos, of marked and of unmarked faces, and some things that are neither."""
    folders = {name: root / name for name in ("photos <b>x", "marked", "thresholded", "unmarked", "empty")}
    for folder in folders.values():
        folder.mkdir()
    photo = data.astronaut()[40:136, 170:290]
    for name, pixels in {
        "a pair.png": two_astronauts()[1],
        "colour.jpg": photo,
        "=1+1.png": photo[..., 1],
        "deep é.TIF": photo.astype(np.uint16) * 16,
        "float.tif": photo[..., 0] / np.float32(255),
        "alpha.png": np.dstack([photo, photo[..., 0]]),
        "gaps.tif": np.where(photo[..., 0] > 230, np.nan, photo[..., 0]).astype(np.float32),
        "flat.png": np.zeros((20, 20), np.uint8),
        "pixel.png": photo[:1, :1],
        "row.bmp": photo[:1],
    }.items():
        write_image(folders["photos <b>x"] / name, pixels)
    counts = np.random.default_rng(0).poisson(photo[:48, :64, 0] / 8, (3, 2, 48, 64)).astype(np.uint16)
    tifffile.imwrite(folders["photos <b>x"] / "a stack.tif", counts, imagej=True, metadata={"axes": "ZCYX"})
    (folders["photos <b>x"] / "broken.png").write_text("no image")
    write_image(folders["photos <b>x"] / "shot_mean.png", photo[:40])
    write_image(folders["photos <b>x"] / "shot_real.png", add_noise(photo[:40], 9), dtype=np.uint8)
    for name, body in OWN_FUNCTIONS.items():
        (root / name).write_text(f"import os\ndef denoise(image, sigma):\n    return {body}\n")
    faces = draw_faces(20)
    for name, chosen in (
        ("marked", range(0, 36, 2)),
        ("thresholded", range(40, 64, 3)),
        ("unmarked", range(64, 80, 3)),
    ):
        for index in chosen:
            pixels = (
                faces.images[index] > 110 if name == "thresholded" else faces.images[index].astype(np.uint8)
            )
            write_image(folders[name] / f"{faces.names[index]}.png", pixels)
        if name != "unmarked":
            marks = [Annotation(faces.points[index], image=f"{faces.names[index]}.png") for index in chosen]
            write_annotations(folders[name], faces.scheme, marks)
    return [
        *folders.values(),
        *folders.values(),
        *sorted(folders["photos <b>x"].iterdir())[:4],
        root / "absent",
    ]


class Walk:
    def __init__(self, root, seed):
        self.root, self.random = root, random.Random(seed)
        self.history = deque(maxlen=12)
        self.longest_stall, self.stall_history = 0.0, []
        #: How often each control and command that was ever on offer has been used.
        self.uses = Counter()
        self._tick = time.perf_counter()

    @contextmanager
    def running(self):
        """Everything stays inside `root`, and the download finds itself offline."""
        (self.root / "out").mkdir()
        with ExitStack() as stack:
            for owner, name, replacement in (
                (platformdirs, "user_data_path", lambda *_, **__: self.root / "user"),
                (london, "download", self._offline),
                (export_dialog, "new_folder_beside", lambda *_: self._any_folder("Folder for the results")),
                (dialogs, "choose_files", lambda *_, **__: [self._any_file(_[1])]),
                (dialogs, "choose_folder", lambda *_, **__: self._any_folder(_[1])),
                (dialogs, "choose_save_path", lambda _, __, name, formats: self._save_path(formats)),
            ):
                stack.enter_context(patch.object(owner, name, replacement))
            self.paths = make_files(self.root)
            watchdog = QTimer(interval=10)
            watchdog.timeout.connect(self._watch)
            self._open_window()
            watchdog.start()
            try:
                yield self
            finally:
                watchdog.stop()
                self._close_window()

    def step(self):
        moves = {
            self.poke: 40,
            self.command: 28,
            self.key: 14,
            self.switch_tab: 6,
            self.open: 5,
            self.pause: 5,
        }
        moves |= {self.window_command: 2, self.click_twice: 2, self.check_results: 1.5, self.reopen: 0.5}
        self.random.choices(list(moves), list(moves.values()))[0]()
        self._wait(self.random.choice((0, 0, 1, 10)))

    def poke(self, parent=None):
        parent = parent or (self.window if self.random.random() < 0.1 else self.window.current_tab)
        controls = [each for each in parent.findChildren(QWidget) if isinstance(each, CONTROLS)]
        controls = [each for each in controls if each.isVisible() and each.isEnabled()]
        views = [each for each in controls if isinstance(each, QAbstractScrollArea) and each.width() > 300]
        if not controls:
            return
        control = self.random.choice(views) if views and self.random.random() < 0.3 else self._pick(controls)
        self.history.append(
            f"{type(control).__name__} {getattr(control, 'text', str)()} {control.accessibleName()}"
        )
        if isinstance(control, QComboBox):
            control.setCurrentIndex(self.random.randrange(max(1, control.count())))
        elif isinstance(control, QAbstractSpinBox):
            control.selectAll()
            QTest.keyClicks(
                control, self.random.choice(("0", "1", "3", "7", "12", "40", "0.5", "-1", "999999", "x"))
            )
            QTest.keyClick(control, Qt.Key.Key_Return)
        elif isinstance(control, QPushButton | QToolButton) and control.menu():
            self._choose_from([control.menu()])
        elif isinstance(control, QAbstractButton):
            control.click()
        elif isinstance(control, QLineEdit) and not control.isReadOnly() and self.random.random() < 0.3:
            control.selectAll()
            QTest.keyClicks(control, self.random.choice(("a", "<b>", "1", "=1+1")))
            QTest.keyClick(control, Qt.Key.Key_Backspace)
        else:
            self._use_mouse(control.viewport() if isinstance(control, QAbstractScrollArea) else control)

    def command(self):
        actions = [action for actions in self.window.current_tab.menus.values() for action in actions]
        if action := self._pick([each for each in actions if each.isEnabled() and not each.isSeparator()]):
            self.history.append(action.text())
            action.trigger()

    def window_command(self):
        """From the whole menu bar, which also has the lesson, the theme and the recent files."""
        self._choose_from([entry.menu() for entry in self.window.menuBar().actions()])

    def _choose_from(self, menus):
        for menu in menus:
            menu.aboutToShow.emit()
        actions = [each for menu in menus for each in menu.actions() if each.isEnabled() and each.text()]
        if action := self._pick([each for each in actions if each.text() != "&Quit"]):
            self.history.append(action.text())
            self._choose_from([action.menu()]) if action.menu() else action.trigger()

    def click_twice(self):
        """As on two eyes: in one view, and close together."""
        views = [each for each in self.window.current_tab.findChildren(ImageView) if each.isVisible()]
        if views:
            self.history.append("two clicks")
            viewport = self.random.choice(views).viewport()
            first = viewport.rect().center() + QPoint(
                self.random.randint(-80, 40), self.random.randint(-60, 60)
            )
            for point in (first, first + QPoint(self.random.randint(0, 60), self.random.randint(-9, 9))):
                QTest.mouseClick(viewport, LEFT, NO_KEY, point)

    def key(self):
        key, modifier = self.random.choice(KEYS), self.random.choice(MODIFIERS)
        self.history.append(f"{key} {modifier}")
        QTest.keyClick(self.window.focusWidget() or self.window, key, modifier)

    def switch_tab(self):
        self.window.pages.setCurrentIndex(self.random.randrange(len(TAB_TIPS)))
        self.history.append(type(self.window.current_tab).__name__)

    def open(self):
        paths = self.random.sample(self.paths, self.random.choice((1, 1, 1, 2)))
        self.history.append(f"open {[path.name for path in paths]}")
        self.window.open_paths(paths)

    def pause(self):
        self._wait(self.random.choice((50, 200, 400)))

    def reopen(self):
        self.history.append("close in mid-job")
        self._close_window()
        self._open_window()

    def check_results(self):
        """Once all is quiet, the panes hold what the API gives for the controls, and the disk what is marked."""
        self.history.append("check")
        tab = self.window.current_tab
        title = type(tab).__name__
        if title == "DenoiseTab":
            self._settle(tab)
            self._check_panes(tab)
        elif title == "LandmarksTab" and tab.session.folder and not tab.session.problem:
            self._settle(tab, lambda: tab.session.unsaved)
            session = tab.session
            if session.image and session.touched:
                assert same_faces(
                    LandmarkFolder(session.folder.path).marks(session.image).own_faces,
                    session.marks.own_faces,
                )
        elif title == "RestoreTab" and tab.jobs.current == "photos":
            self._settle(tab, lambda: tab.photo.runner.busy)
            self._check_photo(tab)

    def _check_photo(self, tab):
        session, panel = tab.photo, tab.panel
        if not session.final:
            return
        assert session.photo.path == tab.jobs.browser.files[tab.jobs.filmstrip.row()].path, (
            "another photo is shown"
        )
        saved = read_corrections(session.photo.path)
        assert np.array_equal(saved.applied_to(session.faces), session.faces), "the saved corrections differ"
        expected = restore_photo(
            session.image.values,
            eyes=session.faces,
            strength=panel.strength.value() / 100,
            enlarge=panel.enlarge.value(),
            denoise_rest=panel.denoise_rest.isChecked(),
        )
        shown = tab.photo_view.after.view.picture.pixels[:, :]
        assert np.allclose(shown, expected, atol=1e-4 * session.image.white), "the restored photo is stale"
        self._tick = time.perf_counter()

    def _pick(self, offered):
        """Mostly what has been used least, so that a walk gets to every control."""
        if not offered:
            return None
        names = [self._name(each) for each in offered]
        self.uses.update(dict.fromkeys(names, 0))
        (at,) = self.random.choices(range(len(names)), [1 / (0.2 + self.uses[name]) for name in names])
        self.uses[names[at]] += 1
        return offered[at]

    def _name(self, control):
        title = control.text() if isinstance(control, QAction | QAbstractButton) else control.accessibleName()
        return f"{type(self.window.current_tab).__name__}: {type(control).__name__} {title}".strip()

    def _check_panes(self, tab):
        session, controls = tab.session, tab.controls
        if session.image is None or tab.viewer.wiping or tab.viewer.flickering or tab.viewer.look != "image":
            return
        if tab.shows_scoreboard:
            return
        added, options = controls.mode.value(), dict(session.options)
        if added and (session.image.is_stack or session.plane.missing is not None):
            return  # The API cannot add noise to these.
        for name in ("strength", "colour_strength"):
            options[name] = 1 if added else getattr(controls, name).value()
        pixels, noise, axes = session.image.pixels, session.noise_setting(False).given, session.image.axes
        if added == "camera":
            (pixels, noise), axes = (
                camera_noise(session.plane.values, controls.sigma.value(), controls.seed.value()),
                None,
            )
        elif added:
            noise = controls.sigma.value()
            pixels, axes = add_noise(session.plane.values, noise, controls.seed.value()), None
        for pane in tab.viewer.grid.shown:
            method = pane.choice.value()
            if spec := session.own.specs.get(method):
                if pane.message_text or spec.kind != "function":
                    continue
                method = runpy.run_path(str(spec.path))[spec.function]
            if method not in ("clean", "noisy") and "stopped" not in pane.view.notice:
                whole = denoise(pixels, noise, method=method, axes=axes, **options).image
                expected = Image.from_array(whole, axes).plane(session.opened.index).values
                shown = np.atleast_3d(pane.view.picture.pixels[:, :])[..., : np.atleast_3d(expected).shape[2]]
                assert np.array_equal(shown, np.atleast_3d(expected), equal_nan=True), (
                    f"the {method} pane is stale"
                )
                self._tick = time.perf_counter()

    def _use_mouse(self, widget):
        def anywhere():
            return QPoint(
                self.random.randrange(max(1, widget.width())), self.random.randrange(max(1, widget.height()))
            )

        kind, point = self.random.choice(("click", "click", "drag", "wheel")), anywhere()
        self.history.append(kind)
        if kind == "wheel":
            turn, place = QPoint(0, self.random.choice((-600, -120, 120, 600))), QPointF(point)
            wheel = QWheelEvent(
                place,
                widget.mapToGlobal(place),
                QPoint(),
                turn,
                Qt.MouseButton.NoButton,
                NO_KEY,
                Qt.ScrollPhase.NoScrollPhase,
                False,
            )
            QApplication.sendEvent(widget, wheel)
            return
        modifier = self.random.choice(MODIFIERS)
        QTest.mousePress(widget, LEFT, modifier, point)
        for _ in range(3 * (kind == "drag")):
            QTest.mouseMove(widget, point := anywhere())
            self._wait(12)
            if not isValid(widget):  # Its dialog was answered meanwhile.
                return
        QTest.mouseRelease(widget, LEFT, modifier, point)

    def _watch(self):
        """Measures how long the event loop was kept waiting, and answers dialogs."""
        now = time.perf_counter()
        if now - self._tick > self.longest_stall:
            self.longest_stall, self.stall_history = now - self._tick, list(self.history)[-3:]
        self._tick = now
        if popup := QApplication.activePopupWidget():
            popup.close()
        elif isinstance(dialog := QApplication.activeModalWidget(), QDialog):
            # Not from within this timer, which must go on to answer any dialog that this one opens.
            QTimer.singleShot(0, dialog, lambda: self._answer(dialog))

    def _answer(self, dialog):
        if dialog is QApplication.activeModalWidget():
            self.poke(dialog) if self.random.random() < 0.85 else dialog.reject()

    def _wait(self, milliseconds):
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def _settle(self, tab, pending=None):
        deadline = time.monotonic() + 240
        self._wait(1)
        while pending() if pending else tab.busy:
            assert time.monotonic() < deadline, "the tab never finished"
            self._wait(10)

    def _open_window(self):
        settings = QSettings(str(self.root / "settings.ini"), QSettings.Format.IniFormat)
        self.window = MainWindow(settings, self.paths[:1])
        self.window.show()
        self.window.activateWindow()
        self._tick = time.perf_counter()

    def _close_window(self):
        assert self.window.close()
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        names = [thread.name for thread in threading.enumerate() if thread.name.startswith("bayeslens-")]
        assert all("tiles" in name for name in names), f"leaked threads: {names}"

    def _any_file(self, title):
        if "function" in title and self.random.random() < 0.8:
            return self.root / self.random.choice(list(OWN_FUNCTIONS))
        saved = [*self.root.glob("out/*.comparison"), *self.root.glob("out/*.scoreboard")]
        if saved and "saved comparison" in title:
            return self.random.choice(sorted(saved))
        return self.random.choice([*(self.root / "out").iterdir(), *self.paths[-5:]])

    def _any_folder(self, title):
        for_results = "folder for" in title.lower()
        return self.root / "out" if for_results else self.random.choice(self.paths[:5])

    def _save_path(self, formats):
        return self.root / "out" / f"saved{self.random.choice(list(formats))}"

    def _offline(self, *_):
        raise BayesLensError("The download cannot reach its server.")
