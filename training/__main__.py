"""python -m training MODEL --data FOLDER"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from training.examples import made_ahead, random_crop
from training.export import export
from training.faces.recipes import FACE_MODELS, FaceTraining
from training.loop import as_batch, train
from training.pictures import Pictures
from training.recipes import RECIPES
from training.restorer.recipe import trained_restorer

# Smaller crops give narrower ranges: finer steps for flat areas, and more clipping at edges.
_TYPICAL_EXAMPLES, _TYPICAL_SIDE = 100, 48


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m training", description="Train one model, or go on training it."
    )
    parser.add_argument("model", choices=[*RECIPES, *FACE_MODELS, "face-restorer"])
    parser.add_argument("--data", type=Path, required=True, help="holds training/photos and london")
    parser.add_argument(
        "--work", type=Path, default=Path("build/training"), help="for examples and checkpoints"
    )
    parser.add_argument("--output", type=Path, default=Path("resources/models"), help="for the ONNX file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    setting = arguments.data, arguments.work, arguments.seed
    if arguments.model in FACE_MODELS:
        network, typical = FACE_MODELS[arguments.model](FaceTraining(*setting))
    elif arguments.model == "face-restorer":
        network, typical = trained_restorer(*setting), []
    else:
        network, typical = trained(arguments.model, *setting), []
        if RECIPES[arguments.model].in_8_bits:
            inputs = network.get_parameter("head.weight").shape[1]
            typical = [
                each[:inputs, :_TYPICAL_SIDE, :_TYPICAL_SIDE]
                for each in examples_of(arguments.model, *setting)[:_TYPICAL_EXAMPLES]
            ]
    arguments.output.mkdir(parents=True, exist_ok=True)
    export(network, arguments.output / f"{arguments.model}.onnx", typical)


def examples_of(name: str, data: Path, work: Path, seed: int) -> list[np.ndarray]:
    recipe, pictures = RECIPES[name], cache(lambda: Pictures(data))
    return made_ahead(
        lambda rng: recipe.example(rng, pictures()), recipe.examples, seed, work / name / "examples"
    )


def trained(name: str, data: Path, work: Path, seed: int) -> torch.nn.Module:
    """The named network, after its parent and itself have been trained as far as they were not."""
    recipe = RECIPES[name]
    inherited = trained(recipe.parent, data, work, seed).state_dict() if recipe.parent else {}
    torch.manual_seed(seed)
    network = recipe.network().to(memory_format=torch.channels_last)
    own = network.state_dict()
    network.load_state_dict(
        own | {key: value for key, value in inherited.items() if value.shape == own[key].shape}
    )
    examples = examples_of(name, data, work, seed)

    def loss(rng: np.random.Generator, done: float) -> Tensor:
        chosen = rng.integers(len(examples), size=recipe.batch)
        return recipe.loss(
            network, as_batch([random_crop(rng, examples[i], recipe.crop) for i in chosen]), done
        )

    train(network, loss, recipe.steps, recipe.rate, seed, work / name / f"checkpoint-{seed}.pt")
    return network


main()
