"""Saving and loading restorers."""

import io
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.blind.assistant import ASSISTANT_LAYOUT
from bayeslens.engine.faces.familiarity import SIGNATURE_LAYOUT
from bayeslens.engine.faces.layout import DamageError, Field, Layout
from bayeslens.engine.faces.methods import restore_methods
from bayeslens.engine.faces.photos import PhotoRestorer
from bayeslens.engine.faces.resampling import channels_last
from bayeslens.engine.faces.restorer import ASKED_FOR, Restorer, Verdict
from bayeslens.engine.faces.storage import version1
from bayeslens.engine.faces.storage.archive import (
    MAX_BYTES,
    read_array,
    read_header,
    write_array,
    write_header,
)
from bayeslens.engine.files import PathLike, explaining_os_errors, write_atomically
from bayeslens.engine.jobs import Cancelled
from bayeslens.engine.landmarks.learning.eyes import EyeFinder

SUFFIX = ".restorer"
_FORMAT, _VERSION = "bayeslens-restorer", 2

_CHECK = Layout(
    Verdict,
    passed=Field("passed", bool),
    reason=Field("reason", str),
    likeness=Field("likeness", float),
    simulated_transfer=Field("simulated_transfer", float),
    real_transfer=Field("real_transfer", float),
)
_EYE_FINDER = Layout(
    lambda **arrays: EyeFinder.from_arrays(arrays),
    EyeFinder.to_arrays,
    **{name: Field(name, np.ndarray) for name in ("templates", "straighteners", "judge", "placer")},
)


class _NewerError(Exception):
    """The file is sound, but this version of the program cannot use it."""


def save_restorer(path: PathLike, restorer: Restorer | PhotoRestorer) -> None:
    """Write a restorer, alone or with its eye finder, as `load_restorer` returns it."""
    whole = restorer if isinstance(restorer, PhotoRestorer) else PhotoRestorer(restorer)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        fields = file_layout(whole.restorer.method).pack(whole, partial(write_array, archive))
        write_header(archive, {"format": _FORMAT, "version": _VERSION, **fields})
    write_atomically(path, buffer.getvalue())


def load_restorer(path: PathLike) -> PhotoRestorer:
    """Read a restorer that this or an earlier version saved. The restorer of aligned faces is `.restorer`."""
    with explaining_os_errors("read", path), Path(path).open("rb") as stream:
        size = stream.seek(0, io.SEEK_END)
        if size > MAX_BYTES:
            raise BayesLensError(
                f"{path} is larger than the limit of {MAX_BYTES // 2**30} GiB for a restorer."
            )
        try:
            with zipfile.ZipFile(stream) as archive:
                return _tried_out(_unpacked(archive, read_header(archive, size)))
        except Cancelled:
            raise
        except _NewerError as error:
            raise BayesLensError(
                f"{path} was saved by a newer BayesLens ({error}): update to load it."
            ) from None
        except DamageError as error:
            raise BayesLensError(f"{path} is damaged: {error}.") from error
        except Exception as error:  # A damaged archive or array can raise anything at all.
            raise BayesLensError(f"{path} is damaged, or is no restorer that BayesLens saved.") from error


def file_layout(method: str) -> Layout:
    """The layout of a whole file. The name of its method is the tag that selects the layout of its model."""
    model_layout = restore_methods()[method].layout
    if model_layout is None:
        raise BayesLensError(f"The method {method} has no layout, so its restorers cannot be saved.")
    restorer = Layout(
        Restorer,
        method=Field("method", str),
        reason=Field("reason", str, ASKED_FOR),
        record=Field("fitted_with", dict, {}),
        input_shape=Field("input_shape", int, many=True),
        output_shape=Field("output_shape", int, many=True),
        input_white=Field("input_white", float),
        output_white=Field("output_white", float),
        output_range=Field("output_range", float, many=True),
        keeps_grey=Field("keeps_grey", bool, False),
        verdict=Field("check", _CHECK, None),
        signatures=Field("signatures", SIGNATURE_LAYOUT, (), many=True),
        assistant=Field("blind", ASSISTANT_LAYOUT, None),
        model=Field("model", model_layout()),
    )
    return Layout(
        PhotoRestorer,
        restorer=Field("restorer", restorer),
        eye_finder=Field("eye_finder", _EYE_FINDER, None),
        white=Field("photo_white", float, 255.0),
        own_finder_first=Field("eye_finder_first", bool, True),
    )


def _unpacked(archive: zipfile.ZipFile, header: Any) -> PhotoRestorer:
    from bayeslens.engine.faces.camera.assistance import idle_assistant

    version = header["version"]
    if header["format"] != _FORMAT or type(version) is not int or version < 1:
        raise ValueError("This is another format.")
    if version > _VERSION:
        raise _NewerError(f"format {version}")
    if version == 1:
        header = version1.migrate(header)

    def array(node: Any) -> np.ndarray:
        return (
            read_array(archive, node)
            if version == 1
            else read_array(archive, node["file"], str(node["sha256"]))
        )

    method = header["restorer"]["method"]
    if isinstance(method, str) and method not in restore_methods():
        raise _NewerError(f"method {method[:40]!r}")
    loaded = file_layout(method).unpack(header, array)
    assistant = loaded.restorer.assistant or idle_assistant(loaded.restorer.model)
    return replace(loaded, restorer=replace(loaded.restorer, assistant=assistant))


def _tried_out(loaded: PhotoRestorer) -> PhotoRestorer:
    """Arrays that do not fit together show at once, rather than in the middle of a folder."""
    restorer = loaded.restorer
    if min(loaded.white, restorer.input_white, restorer.output_white) <= 0:
        raise DamageError("its white is not positive")
    if any(
        len(shape) != 3 or shape[0] not in (1, 3) for shape in (restorer.input_shape, restorer.output_shape)
    ):
        raise DamageError("its faces have an impossible shape")
    if restorer.assistant and not 0 <= restorer.assistant.share <= 1:
        raise DamageError("the blind restorer's share is impossible")
    grey = channels_last(np.full((1, *restorer.input_shape), restorer.input_white / 2))
    with np.errstate(over="raise", divide="raise", invalid="raise"):
        restorer.is_unfamiliar(grey)
        if restorer.assistant:
            restorer.assistant.untoned(np.zeros(restorer.input_shape, np.float32))
        if not np.isfinite(replace(restorer, signatures=()).restore(grey)).all():
            raise DamageError("its results are not finite")
    return loaded
