"""How the face finder and the landmark network are made.

A first landmark network learns from the neutral faces alone, and labels the smiling ones. Both shipped networks
learn from all of them, and the landmark network also learns to refuse what fools the finder.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from bayeslens.engine.landmarks.finding.mesh import frame_of
from bayeslens.engine.landmarks.finding.placing import RESOLUTION, SIDE, place
from bayeslens.engine.landmarks.finding.proposals import read_cells
from bayeslens.engine.landmarks.finding.pyramid import Pyramid
from bayeslens.engine.landmarks.geometry import EyeFrame, as_pairs
from training.examples import made_ahead
from training.faces.backdrops import Backdrops, resampled
from training.faces.networks import Finder, Placer, finder_loss, placer_loss
from training.faces.portraits import PORTRAIT, random_portrait
from training.faces.scenes import at_close_range, close_up, clutter, no_face, scene
from training.faces.sitters import Sitter, marked_sitters, smiling_sitters
from training.loop import train

_FACES_A_BATCH, _SCENES_A_BATCH = 32, 32


class FaceTraining:
    """Each property makes its part, or takes it from `work` as far as it is there."""

    def __init__(self, data: Path, work: Path, seed: int) -> None:
        cv2.setNumThreads(1)
        self._data, self._work, self._seed = data, work / "faces", seed
        self._backdrops = Backdrops(data)

    @cached_property
    def neutral_portraits(self) -> list[np.void]:
        return self._portraits("neutral", 12_000, lambda: self._marked)

    @cached_property
    def all_portraits(self) -> list[np.void]:
        return self._portraits("all", 24_000, lambda: self._everyone)

    @cached_property
    def labeller(self) -> Placer:
        torch.manual_seed(self._seed)
        network = Placer()
        points = [portrait["points"].astype(complex) for portrait in self.neutral_portraits]
        network.follow(np.array([frame_of(mesh).to_units(as_pairs(mesh)) for mesh in points]))
        return self._trained_placer(network, "labeller", self.neutral_portraits, [], steps=6500, rate=0.007)

    @cached_property
    def finder(self) -> Finder:
        return self.trained_finder("finder", self.all_portraits, steps=8000)

    @cached_property
    def placer(self) -> Placer:
        lookalikes = self._made("lookalikes", self._lookalike, 16_000, np.dtype(np.uint8))
        portraits = self.all_portraits
        return self._trained_placer(self.labeller, "placer", portraits, lookalikes, steps=11_000, rate=0.004)

    def trained_finder(self, name: str, portraits: list[np.void], steps: int) -> Finder:
        torch.manual_seed(self._seed)
        network = Finder().to(memory_format=torch.channels_last)

        def loss(rng: np.random.Generator, done: float) -> Tensor:
            pictures, wanted = _stacked(
                [scene(rng, portraits, self._backdrops) for _ in range(_SCENES_A_BATCH)]
            )
            return finder_loss(network(pictures[:, None]), wanted)

        train(network, loss, steps, 0.008, self._seed, self._work / f"{name}-{self._seed}.pt")
        return network

    def typical_scenes(self) -> list[np.ndarray]:
        rng = np.random.default_rng(self._seed)
        return [scene(rng, self.all_portraits, self._backdrops)[0][None] for _ in range(100)]

    def _trained_placer(
        self, network: Placer, name: str, portraits: list[np.void], lookalikes: list, steps: int, rate: float
    ) -> Placer:
        size = _FACES_A_BATCH + (14 if lookalikes else 6)

        def loss(rng: np.random.Generator, done: float) -> Tensor:
            chosen = [portraits[i] for i in rng.integers(len(portraits), size=size)]
            faces = [close_up(rng, portrait, self._backdrops) for portrait in chosen[:_FACES_A_BATCH]]
            others = [
                _near(rng, lookalikes[rng.integers(len(lookalikes))])
                if lookalikes and rng.random() < 0.82
                else no_face(rng, portrait, self._backdrops)
                for portrait in chosen[_FACES_A_BATCH:]
            ]
            views, points = _stacked([(view, as_pairs(points)) for view, points in faces])
            return placer_loss(
                network, torch.cat([views, torch.from_numpy(np.stack(others))])[:, None], points
            )

        network.to(memory_format=torch.channels_last)
        train(network, loss, steps, rate, self._seed, self._work / f"{name}-{self._seed}.pt")
        return network

    @cached_property
    def _marked(self) -> list[Sitter]:
        return marked_sitters(self._data)

    @cached_property
    def _everyone(self) -> list[Sitter]:
        return self._marked + smiling_sitters(self._data, self.label)

    def label(self, photo: np.ndarray) -> np.ndarray:
        """A studio portrait's 189×2 points: the mean of looks from frames that differ a little."""
        network, pyramid, rng = self.labeller, Pyramid(photo), np.random.default_rng(0)

        def look(frame: EyeFrame) -> np.ndarray:
            with torch.no_grad():
                return place(
                    pyramid, frame, network=lambda views: network(torch.tensor(views.copy())).numpy()
                ).mesh

        frame = frame_of(look(EyeFrame(len(photo) * (0.5 + 0.55j), 0.15 * len(photo))))
        shifts, turns = rng.normal(0, 0.025, (2, 4, 2)) @ [1, 1j]
        meshes = [look(frame.moved(shift, 1 + turn)) for shift, turn in zip(shifts, turns, strict=True)]
        return as_pairs(np.mean(meshes, axis=0))

    def _lookalike(self, rng: np.random.Generator) -> np.ndarray:
        """What the finder likes best in a picture that has no face, with a margin round the view."""
        while True:
            picture = clutter(rng, self._backdrops, 256)
            with torch.no_grad():
                cells = self.finder(torch.from_numpy(picture)[None, None])[0].numpy()
            if found := read_cells(cells, 0.1):
                frame = max(found, key=lambda proposal: proposal.score).frame
                pixels, size = cv2.convertScaleAbs(picture, alpha=255), (SIDE + 24,) * 2
                return 255 * resampled(
                    pixels, frame.centre, frame.span / RESOLUTION, size, cv2.BORDER_REFLECT
                )

    def _portraits(self, name: str, count: int, sitters: Callable[[], list[Sitter]]) -> list[np.void]:
        return self._made(name, lambda rng: random_portrait(rng, sitters(), self._backdrops), count, PORTRAIT)

    def _made(self, name: str, make: Callable, count: int, dtype: np.dtype) -> list:
        return made_ahead(make, count, self._seed, self._work / name, dtype)


def _near(rng: np.random.Generator, lookalike: np.ndarray) -> np.ndarray:
    centre = complex(*rng.normal(len(lookalike) / 2, 4, 2))
    step = np.exp(complex(*rng.normal(0, 0.1, 2)))
    pixels = cv2.flip(lookalike, 1) if rng.random() < 0.5 else lookalike
    return at_close_range(rng, resampled(pixels, centre, step, (SIDE, SIDE), cv2.BORDER_REFLECT))


def _stacked(examples: list[tuple[np.ndarray, np.ndarray]]) -> list[Tensor]:
    return [torch.from_numpy(np.array(part, np.float32)) for part in zip(*examples, strict=True)]


#: Each gives its network, and typical inputs if it is to work in 8 bits.
FACE_MODELS: dict[str, Callable[[FaceTraining], tuple[torch.nn.Module, list[np.ndarray]]]] = {
    "face-finder": lambda training: (training.finder, training.typical_scenes()),
    "face-points": lambda training: (training.placer, []),
}
