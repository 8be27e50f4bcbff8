"""Fetching a list of files with known checksums from a server that may be busy, or a line that may drop."""

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors, write_atomically
from bayeslens.engine.jobs import report

_TIMEOUT_SECONDS = 8
_CHUNK_BYTES = 1 << 15
# Before each further try of a file, unless the server names its own time.
PAUSE_SECONDS = (0.5, 1, 2, 4, 8)
_LONGEST_WAIT_SECONDS = 120  # A user would rather be told to come back than watch a longer one.
_CANCEL_SECONDS = 0.1
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_KEPT = "the files that have arrived are kept."


@dataclass(frozen=True)
class Manifest:
    """`files` maps each name under `address` to its size in bytes and its SHA-256."""

    address: str
    files: Mapping[str, tuple[int, str]]

    @property
    def total_bytes(self) -> int:
        return sum(size for size, _ in self.files.values())

    def is_in(self, folder: Path) -> bool:
        return all((folder / name).is_file() for name in self.files)


@dataclass(frozen=True)
class _Failure:
    message: str
    #: How many further tries it is worth.
    retries: int = 0
    #: The seconds that the server asked to be left alone.
    wait: float = 0


def fetch_files(manifest: Manifest, folder: Path) -> None:
    """Fetch the files that `folder` lacks or has damaged. What arrives before a failure or a cancel is kept."""
    progress = _Progress(manifest.total_bytes)
    for name, (size, checksum) in manifest.files.items():
        tries = 0
        while failure := _try_file(manifest.address + name, folder / name, size, checksum, progress):
            if tries >= failure.retries:
                raise BayesLensError(failure.message)
            progress.wait(max(PAUSE_SECONDS[tries], failure.wait))
            tries += 1
        progress.finished += size
        progress.show(0)


def _try_file(address: str, path: Path, size: int, checksum: str, progress: "_Progress") -> _Failure | None:
    import requests

    with explaining_os_errors("read", path):
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == checksum:
            return None
    content = bytearray()
    try:
        with requests.get(address, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            progress.reached_server = True
            if not response.ok:
                return _refusal(path.name, response.status_code, response.headers.get("Retry-After", ""))
            for chunk in response.iter_content(_CHUNK_BYTES):
                content += chunk
                if len(content) > size:
                    break
                progress.show(len(content))
    except requests.RequestException as error:
        return _line_failure(path.name, error, progress.reached_server)
    if hashlib.sha256(content).hexdigest() != checksum:
        if len(content) < size:  # Without a stated length, a cut body looks like a whole one.
            return _Failure(
                f"{path.name} arrived cut short, and was dropped: try again; {_KEPT}", len(PAUSE_SECONDS)
            )
        return _Failure(f"{path.name} arrived with the wrong checksum and was dropped: try again.", retries=1)
    write_atomically(path, bytes(content))
    return None


def _refusal(name: str, status: int, retry_after: str) -> _Failure:
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    answer = f"The server answered {status} for {name}"
    wait = 0.0
    with suppress(InvalidHeader, ValueError, OverflowError):
        wait = Retry().parse_retry_after(retry_after)
    if wait > _LONGEST_WAIT_SECONDS:
        return _Failure(
            f"{answer}, and asks for a pause of {round(wait / 60):,} minutes: try again then; {_KEPT}"
        )
    retries = len(PAUSE_SECONDS) if status in _PASSING_STATUSES else 0
    return _Failure(f"{answer}: try again later; {_KEPT}", retries, wait)


def _line_failure(name: str, error: Exception, reached_server: bool) -> _Failure:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return _Failure(
            "The server's certificate cannot be verified: check this computer's date and, if a proxy inspects "
            "your traffic, set REQUESTS_CA_BUNDLE to the file with its certificate."
        )
    if reached_server:
        return _Failure(
            f"The connection keeps failing at {name}: check that you are online, then try again; {_KEPT}",
            len(PAUSE_SECONDS),
        )
    return _Failure(
        f"The download cannot reach its server: check that you are online, then try again; {_KEPT}", 1
    )


class _Progress:
    """Reports on all the files, and never goes back. Each report can cancel."""

    def __init__(self, all_bytes: int) -> None:
        self.finished, self.reached_server = 0, False
        self._all_bytes, self._fraction = all_bytes, 0.0

    def show(self, received: int) -> None:
        self._fraction = max(self._fraction, (self.finished + received) / self._all_bytes)
        report(self._fraction, "Downloading faces")

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            report(self._fraction, f"Trying the server again in {left:.0f} s")
            time.sleep(min(left, _CANCEL_SECONDS))
