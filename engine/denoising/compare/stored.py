"""What saved comparisons and saved scoreboards share. docs/compare.md describes both formats.

Reading one never runs anything: own methods come back as `OwnSpec`s, which only name their files.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from bayeslens.engine.denoising.compare.own.spec import KINDS, OwnSpec
from bayeslens.engine.denoising.inputs import NEIGHBOURS
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.samples import sample_paths
from bayeslens.engine.errors import BayesLensError, require_choice, require_integer
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.options import checked_values

T = TypeVar("T")

COMPARISON_SUFFIX, BOARD_SUFFIX = ".comparison", ".scoreboard"
_SAMPLE = "sample:"
_KIND_NAMES = {str: "text", list: "a list", dict: "an object", bool: "true or false"}


@contextmanager
def reading(path: Path, what: str, limit_megabytes: int) -> Iterator[bytes]:
    """The file's content. Any fault that the block finds in it is reported with the file's name."""
    with explaining_os_errors("read", path):
        if path.stat().st_size > limit_megabytes << 20:
            raise BayesLensError(f"{path} is larger than the limit of {limit_megabytes} MB for a {what}.")
        content = path.read_bytes()
    try:
        yield content
    except json.JSONDecodeError as error:
        raise BayesLensError(f"Cannot open {path} as a {what}: it is not valid JSON ({error}).") from error
    except KeyError as error:
        raise BayesLensError(f"Cannot open {path} as a {what}: it lacks {error}.") from error
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise BayesLensError(f"Cannot open {path} as a {what}: {str(error).rstrip('.')}.") from error


def checked(value: object, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise BayesLensError(f"“{name}” must be {_KIND_NAMES[kind]}")
    return value


def require_version(head: object, name: str, newest: int) -> dict[str, Any]:
    if not isinstance(head, dict) or head.get("format") != name:
        raise BayesLensError(f"its “format” is not “{name}”")
    require_integer("“version”", head["version"], 1)
    if head["version"] > newest:
        raise BayesLensError(f"a newer BayesLens wrote it (version {head['version']}); update to read it")
    return head


def path_to_json(path: Path, folder: Path) -> str:
    """Relative to the folder of the saved file, so that the two can move together."""
    samples = sample_paths()
    if samples and samples[0].parent in (path, path.parent):
        return _SAMPLE + (path.name if path != samples[0].parent else "")
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    except ValueError:  # It is on another drive.
        return path.absolute().as_posix()


def path_from_json(value: object, folder: Path) -> Path:
    text = checked(value, str, "path")
    if "\0" in text:
        raise BayesLensError("a path holds a null character")
    if text.startswith(_SAMPLE) and (samples := sample_paths()):
        return samples[0].parent / text.removeprefix(_SAMPLE)
    return Path(os.path.normpath(folder.resolve() / text))


def own_to_json(own: Mapping[str, OwnSpec], folder: Path) -> dict[str, Any]:
    return {
        name: {"kind": spec.kind, "path": path_to_json(spec.path, folder), "function": spec.function}
        for name, spec in own.items()
    }


def own_from_json(value: object, folder: Path) -> dict[str, OwnSpec]:
    own = {}
    for name, entry in checked(value, dict, "own").items():
        require_choice("“kind”", checked(entry, dict, name)["kind"], KINDS)
        function = checked(entry.get("function", ""), str, "function")
        own[name] = spec = OwnSpec(entry["kind"], path_from_json(entry["path"], folder), function)
        if spec.is_code and spec.path.suffix.lower() != (".py" if spec.kind == "function" else ".onnx"):
            raise BayesLensError(f"{spec.path.name} is no file for a {spec.kind}")
    return own


def options_from_json(value: object) -> dict[str, Any]:
    """A value for every option of every method, and for `neighbours`."""
    return checked_values([*DENOISERS.options, NEIGHBOURS], checked(value, dict, "options"))
