"""The scheme that the user last chose or marked in, with which the window opens a folder that has none."""

from contextlib import suppress

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import write_atomically
from bayeslens.engine.landmarks.scheme import Scheme, read_scheme, scheme_text
from bayeslens.engine.landmarks.store.directory import user_folder

_FILE = "last-scheme.json"


def last_scheme() -> Scheme | None:
    with suppress(BayesLensError):
        return read_scheme(user_folder() / _FILE)
    return None


def remember_scheme(scheme: Scheme) -> None:
    with suppress(OSError, BayesLensError):  # The folder has its own copy, so nothing is lost.
        user_folder().mkdir(parents=True, exist_ok=True)
        write_atomically(user_folder() / _FILE, scheme_text(scheme))
