"""Denoising files, where one that fails does not stop the rest."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bayeslens.engine.denoising.comparison import Comparison
from bayeslens.engine.denoising.scene import Scene, Source
from bayeslens.engine.denoising.settings import Settings
from bayeslens.engine.denoising.shots import Request, Shot
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import check_writable
from bayeslens.engine.jobs import in_stages, stage


def output_paths(inputs: Sequence[Path], folder: Path, suffix: str | None = None) -> list[Path]:
    """A distinct name in `folder` for each input. Without a `suffix`, TIFF stays TIFF and the rest become PNG."""

    def ending(path: Path) -> str:
        return suffix or (path.suffix if path.suffix.lower() in (".png", ".tif", ".tiff") else ".png")

    plain = Counter((path.stem + ending(path)).casefold() for path in inputs)
    taken: set[str] = set()
    outputs = []
    for path in inputs:
        shared = plain[(path.stem + ending(path)).casefold()] > 1 and path.suffix != ending(path)
        stem = path.name if shared else path.stem
        name, copies = stem + ending(path), 1
        while name.casefold() in taken:
            copies += 1
            name = f"{stem} ({copies}){ending(path)}"
        taken.add(name.casefold())
        outputs.append(folder / name)
    return outputs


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
