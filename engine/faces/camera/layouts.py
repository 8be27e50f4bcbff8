"""A learned camera and its inverse in a saved restorer."""

import numpy as np

from bayeslens.engine.faces.camera.detail import DetailModel
from bayeslens.engine.faces.camera.model import CameraModel
from bayeslens.engine.faces.camera.sensor import Sensor, SensorAxis
from bayeslens.engine.faces.camera.simulation import Camera
from bayeslens.engine.faces.inverse.inverse import Encoder, Inverse, LinearStage
from bayeslens.engine.faces.inverse.network import Network
from bayeslens.engine.faces.layout import Field, Layout

_AXIS = Layout(SensorAxis, centres=Field("centres", np.ndarray), reader=Field("reader", np.ndarray))
_CAMERA = Layout(
    Camera,
    sensor=Field("sensor", Layout(Sensor, rows=Field("rows", _AXIS), columns=Field("columns", _AXIS))),
    channels=Field("channels", int),
    limits=Field("limits", float, (0.0, 255.0), many=True),
    rounds=Field("rounds", bool, False),
    misfit=Field("misfit", float, 0.0),
    blur=Field("blur", float, 0.0),
    blur_shape=Field("blur_shape", str, "gaussian"),
    blur_ratio=Field("blur_ratio", float, 1.0),
    blur_angle=Field("blur_angle", float, 0.0),
    aperture=Field("aperture", float, 1.0),
    shade_across=Field("shade_across", float, 0.0),
    shade_down=Field("shade_down", float, 0.0),
    vignette=Field("vignette", float, 0.0),
    grain=Field("grain", float, 0.0),
    table=Field("tone_table", np.ndarray, None),
    exposure=Field("exposure", float, 1.0),
    gamma=Field("gamma", float, 1.0),
    gain=Field("gain", float, 1.0),
    red_gain=Field("red_gain", float, 1.0),
    blue_gain=Field("blue_gain", float, 1.0),
    offset=Field("offset", float, 0.0),
    negative=Field("negative", bool, False),
    dark_noise=Field("dark_noise", float, 0.0),
    middle_noise=Field("middle_noise", float, 0.0),
    bright_noise=Field("bright_noise", float, 0.0),
    specks=Field("specks", float, 0.0),
    jpeg_quality=Field("jpeg_quality", float, 0),
    softening=Field("softening", float, 0.0),
    photo_pitch=Field("photo_pitch", float, 0.0),
)
_ENCODER = Layout(
    Encoder,
    level=Field("level", float),
    spread=Field("spread", float),
    mean_face=Field("mean_face", np.ndarray),
    code_mean=Field("code_mean", np.ndarray),
    code_axes=Field("code_axes", np.ndarray),
)
_LINEAR = Layout(
    LinearStage,
    weights=Field("weights", np.ndarray),
    bias=Field("bias", np.ndarray),
    input_channels=Field("input_channels", int),
    output_channels=Field("output_channels", int),
    detail_scale=Field("detail_scale", float),
)
_INVERSE = Layout(
    Inverse,
    encoder=Field("encoder", _ENCODER),
    linear=Field("linear", _LINEAR),
    network_scale=Field("network_scale", float),
    networks=Field("networks", Layout(Network, layers=Field("layers", np.ndarray, many=True)), many=True),
)
_SHARED = {
    "camera": Field("camera", _CAMERA),
    "shape": Field("shape", int, many=True),
    "inverse": Field("inverse", _INVERSE, None),
}

DETAIL_MODEL = Layout(DetailModel, **_SHARED, strength=Field("strength", float, 1.0))
CAMERA_MODEL = Layout(
    CameraModel,
    **_SHARED,
    inverse_tone=Field("inverse_tone", np.ndarray, None),
    light=Field("light", np.ndarray, None),
    correction=Field("correction", np.ndarray, None),
    keeps_tone=Field("keeps_tone", bool, False),
)
