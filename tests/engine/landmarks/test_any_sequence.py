"""Whatever is done to a tree and in its windows, no point is lost or shown on another image or under another name.

The model is what a user believes: points stick to the file that they were placed on. Each point's x tells its
picture and its key, so a point in the wrong place betrays itself. BAYESLENS_SEQUENCES sets how many are run.
"""

import json
import os
import random
import shutil
import time
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from odd_disks import OddDisk
from PIL import Image

from bayeslens.engine import BayesLensError, read_folder
from bayeslens.engine.landmarks.annotation import Annotation, PointState
from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.marks import Spot
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme
from bayeslens.engine.landmarks.store.content import content_of
from bayeslens.engine.landmarks.store.exporting import write_landmarks
from bayeslens.engine.landmarks.store.folder import LandmarkFolder

SEQUENCES, STEPS = int(os.environ.get("BAYESLENS_SEQUENCES", 4)), 30
ONCE_FAILED = (26, 35, 117, 135, 198, 216, 268, 340, 355)  # Each found another fault in a long run.
SUGGESTING = 0.15  # The share of steps after which an image gets suggestions.
FIVE = built_in_scheme(5).keys
KEYS = (*FIVE, "mole", "scar")
SUBFOLDERS = ("", "ann", "bob")
NAMES = ("1.png", "2.png", "3.png", "a.png", "A.png", "a.PNG", "b.png")


@dataclass(eq=False)
class File:
    picture: int
    has_original: bool = False  # Another tool's .pts, which a user renames along with the image.
    edited: bool = False  # Since the program last saw it.
    moved: bool = False
    changed_folder: bool = False
    untraceable: bool = False


@dataclass
class Window:
    session: Session = field(default_factory=Session)
    shown: File | None = None
    place: tuple = ()


class World:
    def __init__(self, root, user_data, disk, seed):
        chance = random.Random(seed)
        self.root, self.user_data, self.disk, self.chance = root, user_data, disk, chance
        self.extras = random.Random(
            -seed - 1
        )  # Drawn apart, so that each seed still makes the sequence that once failed.
        self.files, self.log, self.pictures = {}, [], 0
        self.placed = {}  # The last point of each picture and key, with its file.
        self._all_files = set()
        self.windows = [Window(), Window()]
        for subfolder in SUBFOLDERS:
            (root / subfolder).mkdir(parents=True, exist_ok=True)
        for _ in range(5):
            self.add(with_original=chance.random() < 0.25)
        self._all_files.update(self.files.values())
        for window in self.windows:
            self.reopen(window)

    # What happens on the disk.

    def add(self, with_original=False):
        if name := self._free_name():
            self.pictures += 1
            file = self.files[name] = File(self.pictures, with_original)
            cells = np.random.default_rng(self.pictures).integers(20, 200, (12, 12), np.uint8)
            Image.fromarray(cells).resize((48, 48)).save(self.root / name)
            if with_original:
                rows = [self._point(file, key) for key in FIVE]
                text = "".join(f"{x + 1} {y + 1}\n" for x, y in rows)
                self._original(name).write_text(f"version: 1\nn_points: 5\n{{\n{text}}}\n")
            return name
        return None

    def rename(self):
        old = self._any_name()
        return self._move(old, self._free_name([old.rpartition("/")[0]], but=old))

    def move(self):
        old = self._any_name()
        return self._move(old, self._free_name(but=old))

    def swap(self):
        first, second = self._any_name(), self._any_name()
        if first != second:
            return [self._move(*pair) for pair in ((first, "t.png"), (second, first), ("t.png", second))]
        return None

    def copy(self):
        old = self._any_name()
        if new := self._free_name():
            self.chance.choice([shutil.copy, shutil.copy2])(self.root / old, self.root / new)
            self.files[new] = File(self.files[old].picture)
        return old, new

    def retouch(self):
        name = self._any_name()
        with Image.open(self.root / name) as image:
            pixels = np.array(image)
        pixels[self.chance.randrange(48), self.chance.randrange(48)] += 9
        Image.fromarray(pixels + 1).save(self.root / name)
        self.files[name].edited = True
        return name

    def delete(self):
        name = self._any_name()
        if len(self.files) > 2:
            (self.root / name).unlink()
            if (file := self.files.pop(name)).has_original:
                self._original(name).unlink(missing_ok=True)
                self.placed = {at: entry for at, entry in self.placed.items() if entry[0] is not file}
        return name

    def lock(self):
        self.disk.read_only ^= {self.root}
        return bool(self.disk.read_only)

    # What the user does in the program.

    def reopen(self, window=None):
        window = window or self.chance.choice(self.windows)
        subfolder = self.chance.choice(["", "", self._any_name().rpartition("/")[0]])
        window.session.open(LandmarkFolder(self.root / subfolder))
        window.session.scanner()()
        self._look(window)
        return self.windows.index(window), subfolder

    def mark(self):
        window = self.chance.choice(self.windows)
        session = window.session
        if self.chance.random() < 0.75:  # Otherwise it stays on what it showed before the disk changed.
            session.show(self.chance.choice(session.images))
            self._look(window)
        if not (file := window.shown):
            return None
        keys = session.folder.scheme.keys
        rows = [at for at, key in enumerate(keys) if key in KEYS]
        rows = rows if self.chance.random() < 0.4 else [self.chance.choice(rows)]
        face = next(iter(session.marks.own_faces), Annotation.blank(len(keys)))
        face = face.with_points(rows, [self._point(file, keys[at]) for at in rows], PointState.PLACED)
        marks = session.marks.with_faces((face, *session.marks.own_faces[1:]))
        if self.extras.random() < 0.3:
            marks = replace(marks, dismissed=(*marks.dismissed, Spot(1000 * file.picture, len(self.log), 5)))
        session.edit_marks("", marks)
        assert not session.saves.error
        # A window on a subfolder knows nothing of the points that an image had, or has, outside it.
        file.untraceable |= file.changed_folder and session.folder.path != self.root
        return self.windows.index(window), session.image, rows

    def suggest(self):
        """As "Suggest for the whole folder" does, with a face that lies far from every marked one."""
        folder = LandmarkFolder(self.root)
        count, image = len(folder.scheme), self.extras.choice(folder.images)
        found = Annotation(
            np.full((count, 2), -9000), "", np.full(count, PointState.SUGGESTED), automatic=True
        )
        folder.save_suggestions(image, folder.scheme, lambda marks: marks.adding([found]))
        return image

    def change_scheme(self):
        window = self.chance.choice(self.windows)
        folder = window.session.folder
        keys = self.chance.choice([FIVE, folder.scheme.keys, FIVE[1:4], KEYS, KEYS[5:]])
        keys = tuple(self.chance.sample(keys, len(keys)) if self.chance.random() < 0.6 else keys)
        folder.set_scheme(built_in_scheme(5) if keys == FIVE else Scheme("mine", keys), edited=True)
        window.session.open(folder, window.session.image)
        self._look(window, again=True)
        return self.windows.index(window), keys

    def export(self):
        found, key = read_folder(self.root), self.chance.choice(["pts", "pts", "csv"])
        # Where nothing was ever marked, an export is one more file that goes by name, as other tools' do.
        folders = {self.root, *(face.path.parent for face in found.annotations)}
        if any((folder / "bayeslens-landmarks").exists() for folder in folders):
            try:
                write_landmarks(self.root, found.annotations, key, scheme=found.scheme, overwrite=True)
            except BayesLensError as error:
                return str(error)
        return key

    # What must hold.

    def check(self):
        shown, notes = self._shown(self.root)
        for subfolder in SUBFOLDERS[1:]:
            self._shown(self.root / subfolder)
        stored = self._stored_points()
        for (picture, key), (file, point) in self.placed.items():
            holders = [name for name, points in shown.items() if (key, *point) in points]
            assert holders or (key, *point) in stored, f"{key} of picture {picture} is lost"
            if file in self.files.values() and not file.untraceable:
                has_copies = sum(other.picture == picture for other in self._all_files) > 1
                assert has_copies or holders, f"{key} of picture {picture} does not show"
            assert holders or any("are kept" in note for note in notes), f"{key} is withheld in silence"

    def _shown(self, top):
        folder, shown = LandmarkFolder(top), {}
        for image, marks in folder.scan_marks():
            name = (top / image).relative_to(self.root).as_posix()
            shown[name] = set()
            assert all(spot.x == 1000 * self.files[name].picture for spot in marks.dismissed)
            for face in marks.own_faces:
                own = zip(folder.scheme.keys, face.points.tolist(), strict=True)
                for key, (x, y, *_) in [*own, *face.other_points.items()]:
                    if not np.isnan(x):
                        assert x // 10 == self.files[name].picture, f"{name} shows another picture's points"
                        assert KEYS[int(x % 10)] == key, f"{name} shows {KEYS[int(x % 10)]} as {key}"
                        shown[name].add((key, x, y))
        return shown, folder.notes

    def _stored_points(self):
        files = [*self.root.rglob("faces/*.json"), *self.user_data.rglob("faces/*.json")]
        faces = [face for file in files for face in json.loads(file.read_text())["faces"]]
        return {(key, x, y) for face in faces for key, (x, y, _) in face.items()}

    def _look(self, window, again=False):
        session = window.session
        name = (session.folder.path / session.image).relative_to(self.root).as_posix()
        same = str.casefold if self.disk.ignores_case else str
        if again or window.place != (session.folder, session.image):
            window.shown = next(
                (file for other, file in self.files.items() if same(other) == same(name)), None
            )
        if content := content_of(session.folder.path / session.image):
            content.signature()  # As the tab does while an image is in view.
        window.place = session.folder, session.image

    def _point(self, file, key):
        point = 10 * file.picture + KEYS.index(key), len(self.log)
        self.placed[file.picture, key] = file, point
        return point

    def _move(self, old, new):
        if new:
            (self.root / old).rename(self.root / new)
            file = self.files[new] = self.files.pop(old)
            file.moved = True
            file.changed_folder |= (self.root / old).parent != (self.root / new).parent
            if file.has_original and self._original(old).exists():
                self._original(old).replace(self._original(new))
        return old, new

    def _original(self, name):
        return (self.root / name).with_suffix(".pts")

    def _any_name(self):
        return self.chance.choice(sorted(self.files))

    def _free_name(self, subfolders=SUBFOLDERS, but=None):
        """Stems stay apart, so that a .pts file has one image."""
        taken = {name.rpartition(".")[0].casefold() for name in self.files if name != but}
        names = [f"{subfolder}/{name}".lstrip("/") for subfolder in subfolders for name in NAMES]
        free = [name for name in names if name.rpartition(".")[0].casefold() not in taken and name != but]
        return self.chance.choice(free) if free else None

    def step(self):
        on_disk = [self.rename, self.move, self.swap, self.copy, self.retouch, self.delete, self.add]
        in_program = [*[self.mark] * 6, self.reopen, self.reopen, self.change_scheme, self.export, self.lock]
        action = self.chance.choice(in_program + ([] if self.disk.read_only else on_disk))
        time.sleep(0.005 * (action in on_disk))  # Past the tick of the disk's clock, as any person is.
        self.log.append(action.__name__)
        self.log[-1] = action.__name__, action()
        time.sleep(0.005 * (action in on_disk))
        if self.extras.random() < SUGGESTING:
            self.log.append(("suggest", self.suggest()))
        self._all_files.update(self.files.values())
        for file in self.files.values():
            # A file that was both edited and moved, unseen in between, has nothing left to be known by.
            file.untraceable |= file.edited and file.moved
        self.check()


@pytest.mark.parametrize("seed", sorted({*range(SEQUENCES), *ONCE_FAILED}))
def test_no_sequence_loses_or_misplaces_a_point(tmp_path, user_data, monkeypatch, seed):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    disk = OddDisk(monkeypatch, tmp_path, ignores_case=seed % 2)
    world = World(tmp_path / "tree", user_data, disk, seed)
    try:
        for _ in range(STEPS):
            world.step()
    finally:
        print(*world.log, world.files)
