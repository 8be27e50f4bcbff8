"""What the tests of face restoration share: folders of drawn faces, a loopback server, and brief training."""

import hashlib
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage import data

from bayeslens.engine import Annotation, degrade, draw_faces, write_image
from bayeslens.engine.faces.datasets import download, london
from bayeslens.engine.faces.inverse import inverse
from bayeslens.engine.faces.layout import Field, Layout
from bayeslens.engine.faces.methods import RESTORERS
from bayeslens.engine.faces.training import RestoreMethod
from bayeslens.engine.landmarks.store.folder import write_annotations
from bayeslens.engine.options import Option

SIZE = (65, 46)


def train_briefly(monkeypatch):
    monkeypatch.setattr(inverse, "TRAINING_STEPS", 25)
    monkeypatch.setattr(inverse, "VARIANT_VALUES", 400_000)
    monkeypatch.setattr(inverse, "LINEAR_BLOCKS", 4000)


def stay_on_loopback(monkeypatch):
    """No test may reach the real address of the download."""
    monkeypatch.setattr(
        london, "london_manifest", lambda: download.Manifest("http://127.0.0.1:0/", {"a": (1, "")})
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSE_SECONDS", (0.01,) * len(download.PAUSE_SECONDS))


def fit(sets, method="auto", **options):
    return sets.fit(RESTORERS[method], **options)


def decibels(estimates, truths):
    return -10 * np.log10(np.mean((estimates - truths) ** 2) / 255**2 + 1e-12)


def two_astronauts():
    """A sharp photo with two faces, a blurred and noisy copy of it, and their eyes: 2×2×2, from left to right."""
    head = data.astronaut()[20:220, 130:320]
    sharp = np.hstack([head, head])
    noise = np.random.default_rng(0).normal(0, 6, sharp.shape)
    spoiled = (gaussian_filter(sharp.astype(float), 1.5, axes=(0, 1)) + noise).clip(0, 255).round()
    eyes = np.array([[73.0, 81.0], [117.0, 84.0]])
    return sharp, spoiled.astype(np.uint8), np.array([eyes, eyes + np.array([190, 0])])


def write_faces(folder, people, *, degradation=(), margin=0, marked=True, convert=np.uint8, colour=False):
    """Write the drawn people of a range, padded by `margin` so that they need aligning. Returns the true faces."""
    faces = draw_faces(people.stop, size=SIZE, colour=colour).take(range(4 * people.start, 4 * people.stop))
    folder.mkdir(parents=True)
    annotations = []
    for image, points, name in zip(
        degrade(faces.images, degradation), faces.points, faces.names, strict=True
    ):
        padding = [(margin, margin), (2 * margin, margin), (0, 0)][: image.ndim]
        write_image(folder / f"{name}.png", convert(np.pad(image.round(), padding, "edge")))
        annotations.append(Annotation(points + np.array([2 * margin, margin]), f"{name}.png"))
    if marked:
        write_annotations(folder, faces.scheme, annotations)
    return faces


@contextmanager
def serving(files, before_answer=lambda request: None, tls=None):
    """Serve a dict of bytes on loopback. Gives its manifest, and the list of the names that were asked for.

    `before_answer(request)` may answer in the server's place, and then returns "answered".
    """
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path[1:]
            asked.append(name)
            if before_answer(self) == "answered":
                return
            self.send_response(200 if name in files else 404)
            self.send_header("Content-Length", str(len(files.get(name, b""))))
            self.end_headers()
            self.wfile.write(files.get(name, b""))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        listed = {
            name: (len(content), hashlib.sha256(content).hexdigest()) for name, content in files.items()
        }
        try:
            yield (
                download.Manifest(f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/", listed),
                asked,
            )
        finally:
            server.shutdown()
            thread.join()


@dataclass(frozen=True)
class _Lift:
    levels: float

    def predict(self, planes):
        return planes + self.levels


@contextmanager
def registering_lift():
    """A whole new method, which only brightens."""
    method = RestoreMethod(
        "lift",
        "Lift",
        "Adds light",
        lambda sets, levels: sets.restorer("lift", _Lift(levels)),
        (Option("levels", "Levels", 10, "How much light to add.", (0, 50)),),
        layout=lambda: Layout(_Lift, levels=Field("added", float)),
    )
    RESTORERS.add(method)
    try:
        yield method
    finally:
        RESTORERS.remove("lift")
