"""All the experiments, by name."""

from typing import Any

from bayeslens.engine.errors import require_choice
from bayeslens.engine.experiments import estimators, faces, numerics, partial_knowledge, photos
from bayeslens.engine.experiments.description import Experiment, Table

EXPERIMENTS: dict[str, Experiment] = {
    experiment.name: experiment
    for module in (estimators, numerics, photos, partial_knowledge, faces)
    for experiment in module.EXPERIMENTS
}


def run_experiment(name: str, **settings: Any) -> Table:
    """Run an experiment with its default settings, except for those given."""
    require_choice("The experiment", name, EXPERIMENTS)
    return EXPERIMENTS[name].run(**settings)
