"""How a folder's files from other tools are to be read."""

from dataclasses import asdict, dataclass

from bayeslens.engine.landmarks.documents import Document, json_text
from bayeslens.engine.landmarks.scheme import distinct
from bayeslens.engine.landmarks.store.directory import Store

OPTIONS_FILE = "options.json"

_FORMAT, _VERSION = "bayeslens-options", 1


@dataclass(frozen=True)
class Options:
    """`file_points` names the points of files that only count them, since an edited scheme may order them anew."""

    pts_origin: int = 1
    file_points: tuple[str, ...] = ()


def read_options(store: Store) -> Options:
    path = store.find(OPTIONS_FILE)
    if path is None:
        return Options()
    root = Document(path).json()
    root.require_version(_FORMAT, _VERSION)
    origin = root.document.integer(root.get("pts_origin", 1).value, "pts_origin", "the origin", 0, 1)
    return Options(origin, distinct(name.of(str) for name in root.get("file_points", []).items()))


def write_options(store: Store, options: Options) -> None:
    store.write(OPTIONS_FILE, json_text({"format": _FORMAT, "version": _VERSION, **asdict(options)}) + "\n")
