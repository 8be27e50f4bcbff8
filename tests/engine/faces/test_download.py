import hashlib

import pytest
from face_folders import serving

from bayeslens.engine import BayesLensError
from bayeslens.engine.faces.datasets.london import download, london_manifest
from bayeslens.engine.jobs import Cancelled, Job


@pytest.fixture
def files(rng):
    return {name: rng.bytes(100_000) for name in ("a.jpg", "a.tem", "b.jpg")}


def test_files_arrive_with_progress_and_credit_and_only_once(files, tmp_path, capsys):
    seen = []
    with serving(files) as (manifest, asked):
        Job(on_progress=lambda fraction, _: seen.append(fraction)).run(lambda: download(manifest, tmp_path))
        (tmp_path / "a.tem").write_bytes(b"damaged")
        download(manifest, tmp_path)
    assert asked == [*files, "a.tem"] and all((tmp_path / name).read_bytes() == files[name] for name in files)
    assert seen == sorted(seen) and seen[-1] == 1 and len(set(seen)) > 6
    assert "DeBruine" in (tmp_path / "CREDIT.md").read_text() and capsys.readouterr().err == ""


def test_a_cancel_leaves_no_partial_file(files, tmp_path):
    job = Job(on_progress=lambda fraction, _: fraction > 0.4 and job.cancelled.set())
    with serving(files) as (manifest, _), pytest.raises(Cancelled):
        job.run(lambda: download(manifest, tmp_path))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["CREDIT.md", "a.jpg"]


def test_a_wrong_or_absent_file_and_a_dead_server_are_told_apart(files, tmp_path):
    with serving(files) as (manifest, _):
        files["a.tem"] = b"something else"
        with pytest.raises(BayesLensError, match=r"a\.tem arrived with the wrong checksum"):
            download(manifest, tmp_path)
        del files["a.tem"]
        with pytest.raises(BayesLensError, match="404"):
            download(manifest, tmp_path)
    with pytest.raises(BayesLensError, match="check that you are online"):
        download(manifest, tmp_path)
    assert not (tmp_path / "a.tem").exists()


def test_the_manifest_describes_the_london_set(data_folder):
    manifest = london_manifest()
    assert len(manifest.files) == 204 and manifest.address.startswith("https://")
    for name, (size, checksum) in manifest.files.items():
        content = (data_folder / "london" / name).read_bytes()
        assert (len(content), hashlib.sha256(content).hexdigest()) == (size, checksum)
