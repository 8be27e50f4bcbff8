"""Writing the photo in view, or all of them."""

from collections.abc import Sequence
from pathlib import Path

from bayeslens.engine.faces.whole.restoring import RestoredPhoto
from bayeslens.engine.faces.workflow.options import PhotoOptions
from bayeslens.engine.faces.workflow.whole import Photo, export_photos, output_names, write_photo
from bayeslens.engine.images import BatchReport, ExportOptions, Output, plan_outputs
from bayeslens.engine.jobs import silent
from bayeslens.engine.landmarks.notes import some
from bayeslens.engine.wording import counted
from bayeslens.gui.restore.exports import Exports, picture_formats
from bayeslens.gui.restore.photos.session import PhotoSession
from bayeslens.gui.widgets.tab import Tab

_NAMES_SHOWN = 5


class PhotoExports:
    """Each export takes what is on screen when it is asked for, whatever changes while its dialog is open."""

    def __init__(self, tab: Tab, session: PhotoSession, shared: Exports) -> None:
        self._tab, self._session, self._shared = tab, session, shared

    def this_photo(self) -> None:
        session = self._session
        photo, image, result, using, options = (
            session.photo,
            session.image,
            session.result,
            session.using,
            session.options,
        )
        if not (photo and image and result and using):
            return
        if options.crops:
            self.every_photo([photo])
            return
        name = plan_outputs([photo.name], Path())[0].path
        self._shared.save(
            "Export this photo",
            f"{name.stem}-restored{name.suffix}",
            picture_formats(name.suffix),
            lambda path: write_photo(image, result, using.prepare(), options, Output(path, overwrite=True)),
        )

    def every_photo(self, photos: Sequence[Photo]) -> None:
        """Restore the photos into a folder that mirrors theirs, replacing nothing."""
        using, options = self._session.using, self._session.options
        if not using:
            return

        def start(folder: Path, export: ExportOptions) -> None:
            faceless: list[str] = []
            unchanged: list[str] = []

            def note(photo: Photo, _: list[Path], result: RestoredPhoto) -> None:
                if not any(face.changed for face in result.faces):
                    (unchanged if result.faces else faceless).append(photo.name)

            def work() -> BatchReport:
                with silent():
                    restorer = using.prepare()
                outputs = plan_outputs(output_names(photos, options), folder, export)
                return export_photos(photos, outputs, restorer, options, note)

            def finish(report: BatchReport) -> None:
                written = counted(len(report.written), "face" if options.crops else "photo")
                remarks = [
                    f"{words} {some(names, _NAMES_SHOWN)}."
                    for words, names in (
                        ("No face was found in", faceless),
                        ("No face was changed in", unchanged),
                    )
                    if names
                ] + report.problems
                tell = self._tab.complain if remarks else self._tab.say
                tell(" ".join([f"Wrote {written} to {folder}.", *remarks]))

            self._shared.runner.submit(work, finish, text="Restoring photos")

        self._shared.dialog.ask("Export", _plan(len(photos), options), start, photos[0].root, "restored")


def _plan(count: int, options: PhotoOptions) -> str:
    photos = "this photo" if count == 1 else counted(count, "photo")
    facts = [
        f"Restore the faces in {photos} at {options.strength:.0%} strength",
        *[f"enlarged {options.enlarge} times"] * (options.enlarge > 1),
        *["with the rest denoised"] * options.denoise_rest,
    ]
    return f"{', '.join(facts)}.{' Each face gets a file of its own.' * options.crops}"
