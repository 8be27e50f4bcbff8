"""The two networks, and what each is asked to get right."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bayeslens.engine.landmarks.finding.mesh import MESH_POINTS, OUTLINE
from bayeslens.engine.landmarks.finding.placing import RESOLUTION, SIDE
from bayeslens.engine.landmarks.finding.proposals import CELL
from training.networks import InnerConvolution, Residual

#: The points that have a map of their own. The rest follow from them.
ANCHORS = [
    0, 1, 18, 20, 22, 29, 23, 25, 27, 32, 71, 73, 74, 76, 84, 77, 79, 80, 82, 85, 52, 58, 54, 60, 55, 62, 67, 64, 69,
    179, 182, 87, 93, 88, 92, 90, 96, 101, 106, 104, 108, 94, 98, 99, 103, *range(109, 115), *range(125, 134),
    135, 143, 117, 122,
]  # fmt: skip
_MAP_STEP = 4
_MAP_AXIS = (torch.arange(SIDE // _MAP_STEP) * _MAP_STEP + (_MAP_STEP - SIDE) / 2) / RESOLUTION
_BELL_WIDTH = 3 / RESOLUTION  # Of a map that is just right.
_USUAL_LOG_ERROR = -3
_SCALES = torch.tensor([[0.02, 0.02, 0.3]] * MESH_POINTS + [[1.0, 0.0, 0.0]])
# Points that lie on nothing visible, such as the cheekbones, count little.
_WEIGHTS = torch.full((MESH_POINTS,), 0.1)
_WEIGHTS[[0, 1, *range(18, 34), *range(50, 109), *OUTLINE, *range(179, 183)]] = 1


def _bfloat16() -> torch.autocast:
    """While training only: the file and the labels are made in full precision."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.is_grad_enabled())


def _softly_clipped(planes: Tensor) -> Tensor:
    """A bright window behind a head must not drown the face."""
    return planes / (1 + 0.25 * planes.abs())


def _doubled(planes: Tensor) -> Tensor:
    return functional.interpolate(planes, scale_factor=2.0)


class Finder(nn.Module):
    """From grey between 0 and 1 to the cells that `read_cells` reads."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(1, 16, 4, 2, 1),
            nn.ReLU(True),
            InnerConvolution(16, 32, 4, 2, gain=1.4),
            nn.ReLU(True),
            InnerConvolution(32, 48, 4, 2, gain=1.4),
            Residual(48),
            Residual(48),
            nn.ReLU(),
        )
        self.tail = nn.Conv2d(48, 5, 1)
        with torch.no_grad():
            self.tail.weight *= 0.1
            self.tail.bias.copy_(torch.tensor([-4, 0, 0, 1, 0]))

    def forward(self, planes: Tensor) -> Tensor:
        def local_mean(values: Tensor) -> Tensor:
            cells = functional.avg_pool2d(
                functional.avg_pool2d(values, CELL), 3, 1, 1, count_include_pad=False
            )
            return functional.interpolate(cells, scale_factor=float(CELL), mode="bilinear")

        detail = planes - local_mean(planes)
        planes = _softly_clipped(detail / (local_mean(detail.abs()) + 0.015))
        with _bfloat16():
            planes = self.layers(planes.contiguous(memory_format=torch.channels_last))
        return self.tail(planes.float())


def finder_loss(cells: Tensor, wanted: Tensor) -> Tensor:
    """A focal loss, since nearly all cells are plainly empty, and the error of the frames."""
    faces, empty = wanted[:, 0] == 1, wanted[:, 0] == 0
    doubts = torch.cat([-cells[:, 0][faces], cells[:, 0][empty]])
    errors = (cells[:, 1:] - wanted[:, 1:]).abs().sum(dim=1)[faces]
    return ((doubts.sigmoid() * functional.softplus(doubts)).sum() + errors.sum()) / (3 * len(cells))


class Placer(nn.Module):
    """The landmark network: a map for each anchor, whose mean is its place, and one look at the whole face."""

    side = SIDE

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            nn.Conv2d(1, 16, 4, 2, 1), nn.ReLU(True), InnerConvolution(16, 48, 4, 2, gain=1.4), Residual(48)
        )
        self.middle = nn.Sequential(InnerConvolution(48, 64, 2, 2), Residual(64))
        self.coarse = nn.Sequential(InnerConvolution(64, 128, 2, 2), Residual(128), Residual(128))
        self.to_middle, self.to_fine = (
            InnerConvolution(128, 64, 1, gain=0.5),
            InnerConvolution(64, 48, 1, gain=0.5),
        )
        self.middle_again = Residual(64)
        self.maps = nn.Sequential(
            nn.ReLU(True), InnerConvolution(48, 48, 3), nn.ReLU(True), nn.Conv2d(48, len(ANCHORS), 1)
        )
        self.whole = nn.Sequential(
            InnerConvolution(128, 16, 1),
            nn.Flatten(),
            nn.Unflatten(1, (-1, 1, 1)),
            InnerConvolution(784, 192, 1),
            nn.ReLU(),
        )
        self.tail = nn.Conv2d(192, 3 * (MESH_POINTS + 1), 1)
        for parameter in self.tail.parameters():
            nn.init.zeros_(parameter)
        self.register_buffer("following", torch.zeros(MESH_POINTS + 1, len(ANCHORS)))

    def follow(self, meshes: np.ndarray) -> None:
        """Fit each point as a weighted sum of the anchors, on N×189 complex positions."""
        flat = np.vstack(
            [meshes.real, meshes.imag, np.full((1, MESH_POINTS), 1e3)]
        )  # The weights add up to 1.
        known = flat[:, ANCHORS]
        ridge = 2e-4 * len(meshes) * np.eye(len(ANCHORS))
        self.following[:-1] = torch.from_numpy(np.linalg.solve(known.T @ known + ridge, known.T @ flat).T)

    def forward(self, views: Tensor) -> Tensor:
        """The N×190×3 output that `placing.py` reads."""
        return self.outputs(views, None)[0]

    def outputs(self, views: Tensor, faces: int | None) -> tuple[Tensor, Tensor, Tensor]:
        """For the first `faces` views the output and the maps' sums along x and y; for all, the logit of a face."""
        face = views[..., SIDE // 4 : -SIDE // 4, SIDE // 4 : -SIDE // 4]
        mean = face.mean(dim=(2, 3), keepdim=True)
        views = _softly_clipped((views - mean) / ((face - mean).abs().mean(dim=(2, 3), keepdim=True) + 0.004))
        with _bfloat16():
            fine = self.fine(views.contiguous(memory_format=torch.channels_last))
            middle = self.middle(fine)
            coarse = self.coarse(middle)
            middle = self.middle_again(middle[:faces] + _doubled(self.to_middle(coarse[:faces])))
            maps = self.maps(fine[:faces] + _doubled(self.to_fine(middle)))
            whole = self.whole(coarse)
        maps = maps.permute(0, 2, 3, 1).flatten(1, 2).softmax(dim=1, dtype=torch.float32)
        maps = maps.reshape(-1, len(_MAP_AXIS), len(_MAP_AXIS), len(ANCHORS))
        profiles = torch.stack([maps.sum(dim=1), maps.sum(dim=2)], dim=3)
        places = self.following @ (profiles * _MAP_AXIS[:, None, None]).sum(dim=1)
        start = torch.cat([places, torch.full_like(places[..., :1], _USUAL_LOG_ERROR)], dim=2)
        rest = self.tail(whole.float()).reshape(-1, MESH_POINTS + 1, 3) * _SCALES
        return start + rest[:faces], profiles, rest[:, -1, 0]


def placer_loss(network: Placer, views: Tensor, points: Tensor) -> Tensor:
    """The first views show faces with these N×189×2 points, and the others show none."""
    output, profiles, logits = network.outputs(views, len(points))
    errors = (output[:, :-1, :2] - points).square().sum(dim=2).add(1e-5).sqrt()
    log_spreads = output[:, :-1, 2]
    calibration = (errors.detach() / log_spreads.exp() + log_spreads).mean()
    distances = (_MAP_AXIS[:, None, None] - points[:, None, ANCHORS]) / _BELL_WIDTH
    surprise = -((distances**2 / -2).softmax(dim=1) * profiles.add(1e-9).log()).sum(dim=(1, 3)).mean()
    verdict = functional.binary_cross_entropy_with_logits(
        logits, (torch.arange(len(views)) < len(points)).float()
    )
    return 20 * (errors @ _WEIGHTS).mean() / _WEIGHTS.sum() + 0.5 * surprise + 0.3 * calibration + 2 * verdict
