"""The methods of restoring faces. To add one, write a module like `mean.py` and enter its `METHOD` here."""

from bayeslens.engine.faces.methods import auto, blind, camera, detail, mean, minimax, pca, ridge, unchanged
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import RestoreMethod
from bayeslens.engine.methods import Registry

RESTORERS: Registry[Restorer] = Registry(
    auto.METHOD,
    camera.METHOD,
    detail.METHOD,
    blind.METHOD,
    unchanged.METHOD,
    ridge.METHOD,
    minimax.METHOD,
    pca.METHOD,
    mean.METHOD,
)


def restore_methods() -> dict[str, RestoreMethod]:
    """The entries of `RESTORERS`, with their own type."""
    return {name: method for name, method in RESTORERS.items() if isinstance(method, RestoreMethod)}


def compared_methods() -> dict[str, RestoreMethod]:
    """Those that are shown side by side, in that order."""
    return {name: method for name, method in restore_methods().items() if method.compared}
