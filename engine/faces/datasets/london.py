"""Fetching the London set of faces. Nothing here touches the network until `download` is called."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from bayeslens import resources
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors, write_atomically
from bayeslens.engine.jobs import report

CREDIT = (
    "DeBruine, L. and Jones, B. (2017), Face Research Lab London Set, version 5, "
    "doi:10.6084/m9.figshare.5047666.v5, CC BY 4.0."
)
_TIMEOUT_SECONDS = 8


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


def london_manifest() -> Manifest:
    content = json.loads((Path(resources.__file__).parent / "london.json").read_bytes())
    return Manifest(content["address"], content["bytes_and_sha256"])


def london_folder() -> Path:
    return platformdirs.user_data_path("BayesLens", appauthor=False) / "london"


def download(manifest: Manifest, folder: Path) -> Path:
    """Fetch the files that `folder` lacks or has damaged. What arrives before a failure or a cancel is kept."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    progress = _Progress(manifest.total_bytes)
    downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=1 << 15, timeout=_TIMEOUT_SECONDS)
    with explaining_os_errors("write to", folder):
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / "CREDIT.md", CREDIT + "\n")
        for name, (size, checksum) in manifest.files.items():
            progress.reset()
            try:
                pooch.retrieve(
                    manifest.address + name, f"sha256:{checksum}", name, folder, downloader=downloader
                )
            except requests.HTTPError as error:
                status = error.response.status_code if error.response is not None else "an error"
                raise BayesLensError(f"The server answered {status} for {name}: try again later.") from error
            except requests.RequestException as error:
                raise BayesLensError(
                    "The download cannot reach its server: check that you are online, then try again; "
                    "the files that have arrived are kept."
                ) from error
            except ValueError as error:
                raise BayesLensError(
                    f"{name} arrived with the wrong checksum and was dropped: try again."
                ) from error
            progress.finished += size
    return folder


class _Progress:
    """The progress bar that pooch expects for one file, reporting on them all. Each report can cancel."""

    def __init__(self, all_bytes: int) -> None:
        self.total = 0  # pooch sets it to the size of each file.
        self.finished = 0
        self._all_bytes, self._received = all_bytes, 0

    def update(self, count: int) -> None:
        self._received = min(self._received + count, self.total)
        report(min((self.finished + self._received) / self._all_bytes, 1), "Downloading faces")

    def reset(self) -> None:
        self.update(0)

    def close(self) -> None:
        self._received = 0
