import hashlib
import shutil
import ssl
import subprocess
import time
from email.utils import formatdate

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
        files["a.tem"] = b"something else" * 10_000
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


def answer(request, status, body=b"", **headers):
    request.send_response(status)
    for name, value in headers.items():
        request.send_header(name.replace("_", "-"), str(value))
    request.end_headers()
    request.wfile.write(body)
    return "answered"


@pytest.mark.parametrize(
    "mishap",
    [
        lambda request: answer(request, 429),
        lambda request: answer(request, 503, Retry_After="soon"),
        lambda request: answer(request, 200, b"cut", Content_Length=100_000),
        lambda request: answer(request, 200, b"cut, with no length given"),
        lambda request: "answered",
    ],
    ids=["429", "503", "cut body", "cut body of unknown length", "closed connection"],
)
def test_a_passing_mishap_is_survived_and_a_lasting_one_is_named(files, tmp_path, mishap):
    def now_and_then(request):
        return mishap(request) if request.path == "/a.tem" and asked.count("a.tem") != 4 else None

    with serving(files, now_and_then) as (manifest, asked):
        download(manifest, tmp_path)
        assert all((tmp_path / name).read_bytes() == files[name] for name in files)
        with pytest.raises(BayesLensError, match=r"a\.tem.*are kept"):
            download(manifest, tmp_path / "again")
    assert asked.count("a.tem") == 4 + 6
    assert sorted(path.name for path in (tmp_path / "again").iterdir()) == ["CREDIT.md", "a.jpg"]


@pytest.mark.parametrize(
    "when", [lambda: 1, lambda: formatdate(time.time() + 2, usegmt=True)], ids=["seconds", "date"]
)
def test_the_server_is_left_alone_for_as_long_as_it_asks(files, tmp_path, when):
    times = []

    def busy_once(request):
        times.append(time.monotonic())
        return answer(request, 429, Retry_After=when()) if len(times) == 1 else None

    with serving(files, busy_once) as (manifest, _):
        download(manifest, tmp_path)
    assert times[1] - times[0] >= 0.99


def test_a_long_pause_is_told_and_a_short_one_can_be_cancelled(files, tmp_path):
    pauses = iter((3600, 100))
    job = Job(on_progress=lambda _, text: "again" in text and job.cancelled.set())
    with serving(files, lambda request: answer(request, 503, Retry_After=next(pauses))) as (manifest, asked):
        with pytest.raises(BayesLensError, match="60 minutes"):
            download(manifest, tmp_path)
        with pytest.raises(Cancelled):
            job.run(lambda: download(manifest, tmp_path))
    assert len(asked) == 2


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is needed to make a certificate")
def test_a_certificate_that_cannot_be_verified_is_named(files, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(files, tls=tls) as (manifest, asked), pytest.raises(BayesLensError, match="certificate"):
        download(manifest, tmp_path / "faces")
    assert not asked
