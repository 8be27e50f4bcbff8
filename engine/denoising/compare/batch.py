"""Denoising files, where one that fails does not stop the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bayeslens.engine.denoising.compare.comparison import Comparison
from bayeslens.engine.denoising.compare.scene import Scene, Source
from bayeslens.engine.denoising.compare.shots import Request, Shot
from bayeslens.engine.denoising.settings import Settings
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import check_writable
from bayeslens.engine.jobs import in_stages, stage


@dataclass(frozen=True)
class Batch:
    settings: Settings
    #: As in a `Scene`.
    added: str | None = None
    sigma: float | None = None

    def run(
        self,
        pairs: Sequence[tuple[Path, Path]],
        prepare: Callable[[Path], None],
        on_done: Callable[[Path, Shot], None],
        on_failed: Callable[[str], None],
    ) -> None:
        """Denoise each input to its output. `prepare` may refuse an output by raising a BayesLensError."""
        for (path, output), step in in_stages(pairs):
            try:
                with step, stage(0, 1, path.name, keep_text=True):
                    on_done(output, self._denoise(path, output, prepare))
            except BayesLensError as error:
                on_failed(str(error))
            except MemoryError:
                on_failed(f"There is not enough memory for {path}.")

    def _denoise(self, path: Path, output: Path, prepare: Callable[[Path], None]) -> Shot:
        source = Source.read(path)
        check_writable(output, source.picture.pixels)
        prepare(output)
        scene = Scene(source, self.added, self.sigma, self.settings.seed)
        shot = Comparison().run(Request(scene, self.settings, (self.settings.method,)))[-1]
        source.write_like(output, shot.pixels, shot.record())
        return shot
