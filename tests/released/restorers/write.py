"""How the files in this folder were written. It runs only under commit ba894ee, and is kept as their record.

The networks are narrowed and trained briefly so that the files stay small; their layout is unchanged.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bayeslens.engine import degrade, draw_faces, read_image, save_restorer, write_image
from bayeslens.engine.cli.main import main
from bayeslens.engine.faces import inverse, network
from bayeslens.engine.faces.alignment import eye_places
from bayeslens.engine.faces.cases import Kit
from bayeslens.engine.faces.restorer import Trainer
from bayeslens.engine.landmarks.eyes import fit_eye_finder

HERE, SIZE = Path(__file__).parent, (44, 32)
network._HIDDEN, inverse._INPUTS = (12, 12), 16
inverse.TRAINING_STEPS, inverse.VARIANT_VALUES, inverse.LINEAR_BLOCKS = 100, 200_000, 4000
results = {}


def trainer_and_inputs(degradation, people, colour=False, unit=1):
    faces = draw_faces(people + 2, size=SIZE, colour=colour).take(range(0, 4 * people + 8, 4))
    seen, half = degrade(faces.images, degradation) * unit, people // 2
    sets = faces.images[:half], faces.points[:half], seen[half:people], faces.points[half:people]
    return Trainer(*sets), seen[people:]


def freeze(name, restorer, inputs, saved=None):
    save_restorer(HERE / f"{name}.restorer", saved or restorer)
    results[f"{name}/input"], results[f"{name}/result"] = inputs, restorer.restore(inputs)
    results[f"{name}/method"], results[f"{name}/reason"] = restorer.method, restorer.reason
    print(name, restorer.method, restorer.reason)


trainer, inputs = trainer_and_inputs("tone=2", 8, colour=True, unit=257)
freeze("mean", trainer.fit("mean"), inputs)
trainer, inputs = trainer_and_inputs("blur=1", 10)
freeze("pca", trainer.fit("pca").tuned(variance=0.8), inputs)
freeze("minimax", trainer.fit("minimax"), inputs)
freeze("ridge", trainer.fit("ridge"), inputs)
trainer, inputs = trainer_and_inputs("edges", 12)
freeze("auto-fell-back", trainer.fit("auto"), inputs)
trainer, inputs = trainer_and_inputs("low-resolution=2,threshold", 40)
freeze("camera", trainer.fit("camera"), inputs)

trainer, inputs = trainer_and_inputs("blur=0.8,tone=1.8,noise=0.4", 40)
webcam = trainer.fit("auto")
# The parts that the check adds where the two sets differ in their light.
slope = np.broadcast_to(np.linspace(0.9, 1.1, SIZE[1], dtype=np.float32), SIZE).copy()
relit = replace(webcam.model, light=slope, correction=20 * (slope[None] - 1), keeps_tone=True)
freeze("camera-other-light", replace(webcam, model=relit), inputs)

examples = [*trainer.degraded.planes[:, 0], *trainer.clean.planes[:, 0]]
finder = fit_eye_finder(examples, [eye_places(SIZE)] * len(examples))
freeze("with-eye-finder", webcam, inputs, Kit(webcam, finder))
write_image(HERE / "photo.png", np.pad(inputs[0].round().astype(np.uint8), ((9, 5), (14, 8)), "edge"))
results["photo/eyes"] = finder.find(read_image(HERE / "photo.png"))
main(["restore", f"{HERE}/photo.png", "--load", f"{HERE}/with-eye-finder.restorer", "-o", f"{HERE}/restored"])
np.savez_compressed(HERE / "results.npz", **results)
