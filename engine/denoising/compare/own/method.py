"""An own method as a `Method`, which a comparison runs like any other."""

import hashlib
import math
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bayeslens.engine.denoising.compare.matching import Match, NamedFiles, matching_plane, open_counterpart
from bayeslens.engine.denoising.compare.own.spec import TIME_LIMIT, OwnSpec
from bayeslens.engine.denoising.compare.own.worker import Worker
from bayeslens.engine.denoising.compare.results import ResultKey
from bayeslens.engine.denoising.methods.function import function_plan
from bayeslens.engine.denoising.methods.options import STRENGTH
from bayeslens.engine.denoising.plan import NoisyPlane, Plan, unchanged
from bayeslens.engine.denoising.tiles import square_tiles
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.methods import Method
from bayeslens.engine.options import Option

if TYPE_CHECKING:  # It loads numba.
    from bayeslens.engine.denoising.pipeline import Pipeline

# Looking at more subfolders than this, twice a second, would be felt on a network disk.
_FOLDERS_WATCHED = 64


def stamp(path: Path) -> tuple[int, int] | None:
    """It changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class OwnMethod(Method[Plan]):
    """It stands for its files as they were when it first read them. Open a new one once they have `changed`.

    Making one runs nothing. `close` it, or use it in a `with`, when it is no longer needed.
    """

    def __init__(self, spec: OwnSpec, name: str, options: tuple[Option, ...] = ()) -> None:
        super().__init__(name, name, spec.describe(), self._plan, options)
        self.spec = spec
        self._stamps: dict[Path, object] = {}

    def __enter__(self) -> "OwnMethod":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def changed(self) -> bool:
        return any(stamp(path) != seen for path, seen in list(self._stamps.items()))

    def clock(self) -> float:
        """Seconds, on a clock that runs only while the method itself does. NaN if that is not known."""
        return math.nan

    def fingerprint(self, image: Path, sigma: float | None) -> object:
        """It differs whenever the method's result for this image may."""
        raise NotImplementedError

    def start(self) -> None:
        """Get ready in the background."""

    def stop(self) -> None:
        """End the work and free its memory. Any thread may call this, and the method can be used again."""

    def close(self) -> None:
        """Stop for good."""

    def _plan(self, plane: NoisyPlane, **options: float) -> Plan:
        """That of a plane without a name, from which a stack learns only its noise."""
        return unchanged(plane, plane.noise_model)

    def _watch(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self._stamps.setdefault(path, stamp(path))


class OwnCode(OwnMethod):
    """A function or a model."""

    def __init__(self, spec: OwnSpec, name: str, time_limit: float) -> None:
        super().__init__(spec, name, (STRENGTH,))
        self._worker = Worker(spec, name, time_limit)

    def clock(self) -> float:
        return self._worker.seconds

    def fingerprint(self, image: Path, sigma: float | None) -> object:
        return self._digest

    def start(self) -> None:
        self._watch(self._files)
        self._worker.start()

    def stop(self) -> None:
        self._worker.stop()

    def close(self) -> None:
        self._worker.close()

    @cached_property
    def _files(self) -> list[Path]:
        return self.spec.files()

    @cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256(self.spec.function.encode())
        for path in self._files:
            with explaining_os_errors("read", path):
                digest.update(
                    path.read_bytes() if path.suffix.lower() == ".py" else repr(stamp(path)).encode()
                )
        return digest.hexdigest()

    def _plan(self, plane: NoisyPlane, **options: float) -> Plan:
        def call(image: np.ndarray, sigma: float) -> np.ndarray:
            return self._worker.call(image, sigma, plane.white)

        self._watch(self._files)
        return function_plan(call, self.name, plane, **options)


class OwnResults(OwnMethod):
    """A folder of results, which goes by an image's name and not by its pixels."""

    def fingerprint(self, image: Path, sigma: float | None) -> object:
        path = self.match(image, sigma).path
        return path.name, stamp(path)

    def match(self, image: Path, sigma: float | None) -> Match:
        """`sigma` is that of the added noise."""
        self._watch([self.spec.path])
        self._watch(self._files.folders[:_FOLDERS_WATCHED])
        return self._files.find(image, sigma)

    def plan_for(self, key: ResultKey, pipeline: "Pipeline") -> Plan:
        image, noise = key.input.image, key.input.noise
        assert image.path
        match = self.match(image.path, noise.given if noise.added else None)  # type: ignore[arg-type]
        self._watch([match.path])
        stored, plane = pipeline.read(key.index)
        result = matching_plane(open_counterpart(match.path, image), image, key.index)
        if result.missing is not None and (stored.missing is None or (result.missing > stored.missing).any()):
            raise BayesLensError(f"{match.path.name} has NaN or infinite values.")
        notes = (match.path.name, *["the same at every σ"] * bool(noise.added and match.sigma is None))
        return Plan(square_tiles(image.size, 4096), result.values.__getitem__, plane.noise_model, notes)

    @cached_property
    def _files(self) -> NamedFiles:
        return NamedFiles(self.spec.path)


def open_own(spec: OwnSpec, name: str, time_limit: float = TIME_LIMIT.default) -> OwnMethod:  # type: ignore[assignment]
    """Call this only for code that the user has named in this run. `time_limit` is `TIME_LIMIT`'s value."""
    return OwnCode(spec, name, time_limit) if spec.is_code else OwnResults(spec, name)
