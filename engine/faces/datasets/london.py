"""Fetching the London set of faces. Nothing here touches the network until `download` is called."""

import json
from pathlib import Path

import platformdirs

from bayeslens import resources
from bayeslens.engine.faces.datasets.download import Manifest, fetch_files
from bayeslens.engine.files import explaining_os_errors, write_atomically

CREDIT = (
    "DeBruine, L. and Jones, B. (2017), Face Research Lab London Set, version 5, "
    "doi:10.6084/m9.figshare.5047666.v5, CC BY 4.0."
)


def london_manifest() -> Manifest:
    content = json.loads((Path(resources.__file__).parent / "london.json").read_bytes())
    return Manifest(content["address"], content["bytes_and_sha256"])


def london_folder() -> Path:
    return platformdirs.user_data_path("BayesLens", appauthor=False) / "london"


def download(manifest: Manifest, folder: Path) -> Path:
    """Fetch the faces into `folder`, beside their credit."""
    with explaining_os_errors("write to", folder):
        folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / "CREDIT.md", CREDIT + "\n")
    fetch_files(manifest, folder)
    return folder
