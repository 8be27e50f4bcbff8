"""Everything that the Denoise tab writes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from bayeslens.engine.denoising.compare.shots import Shot, write_scores
from bayeslens.engine.denoising.settings import METHODS
from bayeslens.engine.files import refuse_existing
from bayeslens.engine.images import output_paths, write_image
from bayeslens.gui.denoise import labels
from bayeslens.gui.denoise.figure import compose_figure
from bayeslens.gui.denoise.labels import CLEAN
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.viewer import Viewer
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.tab import Tab

_FORMATS = {".png": "PNG", ".tif": "TIFF", ".jpg": "JPEG"}


class Exports:
    def __init__(self, tab: Tab, session: Session, viewer: Viewer) -> None:
        self._tab, self._session, self._viewer = tab, session, viewer
        self.runner = tab.add_runner("export")

    @property
    def ready(self) -> bool:
        """Whether every pane shows its final result and score."""
        session = self._session
        finished = all(content == CLEAN or session.is_final(content) for content in self._viewer.contents)
        scored = not session.added or all(shot.ssim is not None for shot in self._shots())
        return session.source is not None and finished and scored and not self.runner.busy

    def best_method(self) -> str:
        """The one that the menu's commands export."""
        contents = self._viewer.contents
        shown = [
            method for method in ("nonlocal", "mmse", *contents) if method in contents and method in METHODS
        ]
        return shown[0] if shown else "nonlocal"

    def result(self, content: str) -> None:
        if not self._session.is_final(content):
            return
        shot = self._session.shots[content]
        source = shot.recipe[0].source
        as_png = source.picture.pixels.dtype.name in ("uint8", "uint16")
        formats = _FORMATS if as_png else {".tif": "TIFF"}
        name = f"{source.path.stem}-{content}"
        self._save(
            "Export the result",
            name,
            formats,
            lambda path: source.write_like(path, shot.pixels, shot.record()),
        )

    def comparison(self) -> None:
        viewer, shots, part = self._viewer, self._shots(), self._viewer.visible_part()
        panes = [
            (labels.title(content), viewer.caption(content), drawing)
            for content in viewer.contents
            if (drawing := viewer.drawing(content))
        ]
        record = json.dumps([json.loads(shot.record()) for shot in shots])
        self._save(
            "Export the comparison",
            f"{self._stem()}-comparison",
            _FORMATS,
            lambda path: write_image(path, compose_figure(panes, part), description=record),
        )

    def scores(self) -> None:
        rows = [shot.scores() for shot in self._shots()]
        self._save(
            "Export the scores",
            f"{self._stem()}-scores",
            {".csv": "CSV"},
            lambda path: write_scores(path, rows),
        )

    def every_image(self, paths: Sequence[Path]) -> None:
        """Denoise all the open files into a folder, replacing nothing."""
        request, method = self._session.request(), self.best_method()
        folder = request and dialogs.choose_folder(
            self._tab, f"Folder for the {labels.title(method)} results"
        )
        if not (request and folder):
            return

        def work() -> list[str]:
            from bayeslens.engine.denoising.compare.batch import Batch

            scene, problems = request.scene, list[str]()
            batch = Batch(replace(request.settings, method=method), scene.added, scene.sigma)
            pairs = list(zip(paths, output_paths(paths, folder), strict=True))
            batch.run(pairs, refuse_existing, lambda path, shot: None, problems.append)
            return problems

        def finish(problems: list[str]) -> None:
            summary = f"Wrote {len(paths) - len(problems)} of {len(paths)} images to {folder}."
            self._tab.complain(" ".join([summary, *problems])) if problems else self._tab.say(summary)

        self.runner.submit(work, finish, text="Denoising")

    def _stem(self) -> str:
        return self._session.source.path.stem if self._session.source else ""

    def _shots(self) -> list[Shot]:
        shots = self._session.shots
        return [shots[content] for content in dict.fromkeys(self._viewer.contents) if content in shots]

    def _save(self, title: str, stem: str, formats: dict[str, str], write: Callable[[Path], None]) -> None:
        if self.runner.busy:
            self._tab.complain("Another export is still running; wait for it or cancel it.")
        elif path := dialogs.choose_save_path(self._tab, title, stem + next(iter(formats)), formats):
            self.runner.submit(
                lambda: write(path), lambda _: self._tab.say(f"Saved {path}"), text=f"Writing {path.name}"
            )
