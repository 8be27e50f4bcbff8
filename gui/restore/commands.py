"""The tab's commands, and which of them are there and can be used."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction

from bayeslens.engine.faces.storage.files import SUFFIX
from bayeslens.engine.faces.workflow.setup import EXPERIMENT, REAL
from bayeslens.gui.widgets import dialogs

if TYPE_CHECKING:
    from bayeslens.gui.restore.tab import RestoreTab


class Commands:
    def __init__(self, tab: "RestoreTab") -> None:
        self._tab = tab
        photo = tab.photo

        self.open_photos, self.open_folder = QAction("Open photos…", tab), QAction("Open a folder…", tab)
        self.open_photos.triggered.connect(self._ask_photos)
        self.open_folder.triggered.connect(self._ask_folder)

        add = partial(tab.add_action, "File")
        self.load = add("&Load a restorer…", self._ask_restorer, "Ctrl+L", icon="import")
        self.save = add("&Save the restorer…", lambda: tab.exports.restorer(), "Ctrl+S")
        add = partial(add, icon="export")
        self.export_photo = add("&Export this photo…", lambda: tab.photo_exports.this_photo(), "Ctrl+E")
        self.export_photos = add(
            "Export &all photos…", lambda: tab.photo_exports.every_photo(tab.photos()), "Ctrl+Shift+E"
        )
        self.export_face = add("&Export this face…", lambda: tab.exports.face(), "Ctrl+E")
        self.export_faces = add("Export &all faces…", lambda: tab.exports.every_face(), "Ctrl+Shift+E")
        self.export_sheet = add("Export the &contact sheet…", lambda: tab.exports.sheet())
        self.export_scores = add(
            "Export sco&res…", lambda: tab.exports.scores(), tip="PSNR and SSIM of every test face, as CSV"
        )

        add = partial(tab.add_action, "View")
        self.wipe = add(
            "&Wipe",
            lambda on: tab.photo_view.set_wiping(on),
            "W",
            tip="Before and after in one picture, with a line to drag",
            icon="wipe",
            checkable=True,
        )
        self.compare = add(
            "Compare &methods",
            lambda _: tab.arrange(),
            "M",
            tip="The aligned face by every method, with their tuning and the learned camera",
            icon="panes",
            checkable=True,
        )
        self.sheet = add("&Contact sheet", lambda _: tab.refresh(), "C", icon="table", checkable=True)
        self.close_up = add("Next face close &up", self._next_close_up, "F")
        add("&Fit to window", tab.fit_views, ["0", "Ctrl+0"])

        add = partial(tab.add_action, "Restore")
        add("&Next", lambda: tab.filmstrip.step(1), ["Right", "PgDown"], icon="next")
        add("&Previous", lambda: tab.filmstrip.step(-1), ["Left", "PgUp"], icon="previous")
        add("&Filter by name", lambda: tab.filmstrip.focus_filter(), "Ctrl+F", icon="search")
        tab.add_separator("Restore")
        self.place = add(
            "&Add or correct a face",
            self._place,
            "A",
            tip="Click the two eyes of a face that was missed or misplaced",
            icon="add",
            checkable=True,
        )
        self.dismiss = add(
            "&Leave this face alone",
            photo.dismiss,
            ["Del", "Backspace"],
            tip="For what is no face, or a face that is to stay as it is",
            icon="close",
        )
        self.drop_corrections = add(
            "Find the fac&es again",
            photo.drop_corrections,
            "E",
            tip="Drop your corrections of this photo",
            icon="reset",
        )
        self.escape = add("Stop &clicking eyes", lambda: photo.set_placing(bool(photo.first_eye)), "Esc")
        tab.add_separator("Restore")
        add(
            "&Read again", tab.read_again, "F5", tip="Read the files again, or finish work that was cancelled"
        )

    def refresh(self) -> None:
        tab = self._tab
        photo, session, gallery = tab.photo, tab.session, tab.gallery
        entry, chosen, settled = gallery.current, session.chosen, not session.fitting
        whole, aligned = bool(photo.photo), tab.has_aligned_faces
        editable, free = whole and photo.faces is not None, not tab.exports.runner.busy
        has_sheet = settled and gallery.is_final(gallery.page) and any(face.results for face in gallery.page)
        states: dict[QAction, tuple[object, object]] = {
            # Whether it is there, and whether it can be used.
            self.save: (tab.job in (REAL, EXPERIMENT), chosen and free),
            self.export_photo: (whole, photo.final and free and (photo.faces or not photo.options.crops)),
            self.export_photos: (whole and tab.filmstrip.count() > 1, photo.using and tab.listed and free),
            self.export_face: (
                aligned,
                chosen and entry and entry.made_by.get(session.chosen_name) is chosen and free,
            ),
            self.export_faces: (aligned, chosen and entry and free),
            self.export_sheet: (aligned, has_sheet and free),
            self.export_scores: (
                tab.job == EXPERIMENT,
                settled and gallery.is_final(gallery.scored) and free,
            ),
            self.wipe: (whole, True),
            self.compare: (tab.job == REAL and entry, True),
            self.sheet: (aligned, True),
            self.close_up: (whole, photo.faces),
            self.place: (whole, editable),
            self.dismiss: (whole and photo.dismissible is not None, True),
            self.drop_corrections: (whole and photo.corrections, True),
            self.escape: (whole, photo.placing),
        }
        for action, (there, usable) in states.items():
            action.setVisible(bool(there))
            action.setEnabled(bool(usable))
        self.place.setChecked(photo.placing)
        crops = photo.options.crops
        self.export_photo.setText("&Export these faces…" if crops else "&Export this photo…")
        self.export_photos.setText("Export &all faces…" if crops else "Export &all photos…")

    def _place(self, placing: bool) -> None:
        if placing != self._tab.photo.placing:
            self._tab.photo.set_placing(placing)

    def _next_close_up(self) -> None:
        """Each face in turn, and then the whole photo."""
        photo = self._tab.photo
        following = 0 if photo.selected is None else photo.selected + 1
        photo.select(following if following < len(photo.faces or ()) else None)

    def _ask_photos(self) -> None:
        self._tab.open_chosen(dialogs.choose_files(self._tab, "Choose photos to restore"))

    def _ask_folder(self) -> None:
        if folder := dialogs.choose_folder(self._tab, "Choose a folder of photos to restore"):
            self._tab.open_chosen([folder])

    def _ask_restorer(self) -> None:
        self._tab.open_restorer(
            dialogs.choose_files(self._tab, "Load a restorer", f"BayesLens restorers (*{SUFFIX})")
        )
