"""Finding a camera's tone curve and shading. `search.py` says where the constants came from."""

from dataclasses import replace

import numpy as np
import scipy

from bayeslens.engine.faces.camera.search import FEW_VALUES, GOOD_FIT, SHADES, Fit, Lead, Search, thinned
from bayeslens.engine.faces.camera.simulation import TONE_LEVELS, Camera
from bayeslens.engine.jobs import parallel_map

_QUANTILE_COUNT = 1000
_PROBABILITIES = (np.arange(_QUANTILE_COUNT) + 0.5) / _QUANTILE_COUNT
_CLEAR_OF_SPECKS = (0.01, 0.99)  # The probabilities between which a quantile is no speck.
_MATCHING_VALUES, _MATCHING_ROUNDS = 3 * FEW_VALUES, 4
# A camera that gives only a few levels adds no noise after its tone curve, and that curve is a staircase.
_MOST_STAIRS, _FACES_FOR_STAIRS = 16, 12

_GOOD_WITHOUT_SHADING = 2 * GOOD_FIT
_SHADING_ROUNDS = 2
_WORTH_SHADING = Lead(factor=1.5, margin=20)

_CURVE_QUANTILES = slice(50, -50, 30)  # Those that give a stiff curve its start; the outer 5% may be clipped.
_FIRST_GAMMAS, _LEAST_FIRST_GAIN = (0.2, 5), 0.02
_TABLE_FREEDOMS = 4  # What a free table counts as, in fields of a stiff curve.
# The misfit that each free field must explain. What no curve explains, such as other light, raises it.
_FREEDOM_PRICE, _UNEXPLAINED_SURCHARGE = 7, 0.6
# A steep ramp has much the same levels as a threshold, but not its edges: the table's texture then wins by this.
_TELLING_TEXTURE = Lead(factor=2, margin=300)


class ToneSearch:
    """Fits tone curves between the faces of a `Search`."""

    def __init__(self, search: Search) -> None:
        self._search, self._real_quantiles = search, _quantiles(search.real)
        levels = np.unique(search.real[:_FACES_FOR_STAIRS])
        #: The camera's output levels, if it has only a few.
        self.stairs = levels if len(levels) <= _MOST_STAIRS else None

    def match_levels(self, camera: Camera) -> Camera:
        """Set the tone table so that simulated and real pixels have the same quantiles, noise and all."""
        stairs = self.stairs
        if camera.photo_pitch and camera.table is not None and len(np.unique(camera.table)) == 2:
            stairs = np.unique(camera.table)
        light = camera.focus(self._search.clean)
        knots, wanted = _quantiles(light), self._real_quantiles
        light, outputs = thinned(light, _MATCHING_VALUES), wanted
        if camera.specks:
            unspecked = camera.specks / 2 + (1 - camera.specks) * _PROBABILITIES.clip(*_CLEAR_OF_SPECKS)
            outputs = wanted[:, (unspecked * _QUANTILE_COUNT).astype(int)]
        sample_knots = _quantiles(light)

        def with_table(inputs: np.ndarray) -> Camera:
            rows = zip(inputs, outputs[:, ::-1] if camera.negative else outputs, strict=True)
            table = np.array([np.interp(TONE_LEVELS, *row) for row in rows])
            if stairs is not None:
                table = stairs[np.abs(table[..., None] - stairs).argmin(axis=2)]
            return replace(camera, table=table, exposure=1.0)

        if camera.grain:
            grainy = light + camera.grain * np.random.default_rng(0).standard_normal(light.shape, np.float32)
            knots = knots + _quantiles(grainy) - sample_knots
            sample_knots = _quantiles(grainy)
        for _ in range(_MATCHING_ROUNDS if stairs is None else 0):
            error = wanted - _quantiles(with_table(sample_knots).develop(light, np.random.default_rng(0)))
            rising = [scipy.optimize.isotonic_regression(row).x for row in outputs + error]
            outputs = np.array(rising).clip(*camera.limits)
        return with_table(knots)

    def choose_tone(self, free: Camera) -> Camera:
        """From a camera with a free table: the simplest curve, with shading only where no curve alone will do."""
        search = self._search
        even = self._simplest_tone(free, [])
        if even.misfit < _GOOD_WITHOUT_SHADING * len(search.levels.mean):
            return even.camera
        for _ in range(_SHADING_ROUNDS):
            free = self.match_levels(search.tune(free, [*SHADES, "exposure"], search.levels).camera)
        shaded = self._simplest_tone(free, list(SHADES))
        return (shaded if shaded.beats(even, _WORTH_SHADING) else even).camera

    def _simplest_tone(self, free: Camera, shades: list[str]) -> Fit:
        """Quantile matching takes other people and other light for the camera's doing, so try stiffer curves."""
        search = self._search
        if self.stairs is not None:
            return search.tune(free, ["exposure", *shades], search.levels)
        cast = ["red_gain", "blue_gain"] if free.channels == 3 else []
        stiff = self._stiff_curves(free, cast)
        fits = parallel_map(
            lambda trial: search.tune(trial[0], trial[1] + shades, search.levels),
            [*stiff, (free, ["exposure"])],
        )
        textures = np.array(parallel_map(search.rough_texture_misfit, [fit.camera for fit in fits]))
        freedoms = np.array([len(names) for _, names in stiff] + [_TABLE_FREEDOMS + len(cast)])
        misfits = np.array([fit.misfit for fit in fits])
        price = _FREEDOM_PRICE + _UNEXPLAINED_SURCHARGE * misfits.min()
        costs = misfits + price * (freedoms + (freedoms > 0))  # To change the tone at all costs one more.
        plausible = textures < _TELLING_TEXTURE.factor * textures[-1] + _TELLING_TEXTURE.margin
        return fits[int(np.argmin(np.where(plausible, costs, np.inf)))]

    def _stiff_curves(self, free: Camera, cast: list[str]) -> list[tuple[Camera, list[str]]]:
        """Cameras whose curves follow the free table roughly, each with the fields to tune."""
        assert free.table is not None
        plain = replace(free, table=None)
        inputs = _quantiles(free.focus(self._search.few))[0, _CURVE_QUANTILES].clip(1, 254)
        outputs = np.interp(inputs, TONE_LEVELS, 255 - free.table[0] if free.negative else free.table[0])
        log_inputs, log_outputs = np.log(inputs / 255), np.log(outputs.clip(1) / 255)
        gamma = float(np.clip(log_inputs @ log_outputs / (log_inputs @ log_inputs), *_FIRST_GAMMAS))
        slope, intercept = np.linalg.lstsq(np.c_[inputs, np.ones_like(inputs)], outputs)[0]
        curved = replace(plain, gamma=gamma)
        scaled = replace(plain, gain=float(outputs.clip(1).sum() / inputs.sum()))
        shifted = replace(plain, gain=max(float(slope), _LEAST_FIRST_GAIN), offset=float(intercept))
        return [
            (plain, []),
            (curved, ["gamma"]),
            (scaled, ["gain", *cast]),
            (curved, ["gamma", "gain", *cast]),
            (shifted, ["gain", "offset", *cast]),
            (curved, ["gamma", "gain", "offset", *cast]),
        ]


def _quantiles(planes: np.ndarray) -> np.ndarray:
    """One row a channel."""
    ordered = np.sort(planes.swapaxes(0, 1).reshape(planes.shape[1], -1))
    return ordered[:, (_PROBABILITIES * ordered.shape[1]).astype(int)].astype(float)
