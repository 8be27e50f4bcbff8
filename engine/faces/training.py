"""What every method of restoring faces is given, and how it describes itself."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from bayeslens.engine.faces.layout import Layout
from bayeslens.engine.faces.restorer import Model, Restorer
from bayeslens.engine.methods import Method

if TYPE_CHECKING:
    from bayeslens.engine.faces.examples import Examples

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class RestoreMethod(Method[Restorer]):
    """`run(sets, **options)` takes `TrainingSets`, and returns `sets.restorer(name, model)`."""

    #: Gives the layout of the method's model in a saved restorer. None for a method that only picks another.
    layout: Callable[[], Layout] | None = None
    #: Whether it is shown beside the others, in the window, the scores and the contact sheet.
    compared: bool = True
    #: Whether it takes seconds to fit, and tens of milliseconds a face.
    slow: bool = False


@dataclass(frozen=True, eq=False)
class TrainingSets:
    """Clean faces, and degraded faces of other people. It keeps what has been learned from them."""

    clean: "Examples"
    degraded: "Examples"
    _learned: dict[Hashable, Any] = field(default_factory=dict)
    _latest: dict[str, Restorer] = field(default_factory=dict)

    def fit(self, method: Method[Restorer], **options: Any) -> Restorer:
        """The method's restorer, fitted again only if its own options have changed. Others' are ignored."""
        configured = method.configure(options)
        restorer = self._latest.get(method.name)
        if restorer is None or restorer.record != configured.record():
            restorer = self._latest[method.name] = replace(configured.run(self), record=configured.record())
        return restorer

    def once(self, learn: "Callable[[Examples, Examples], T]") -> T:
        """`learn(clean, degraded)`, for the part of a method's work that none of its options changes."""
        if learn not in self._learned:
            self._learned[learn] = learn(self.clean, self.degraded)
        return self._learned[learn]

    def restorer(self, method: str, model: Model, **fields: Any) -> Restorer:
        """A restorer with the shapes and the units of these sets."""
        clean, degraded = self.clean, self.degraded
        unit = clean.white / 255
        span = min(float(clean.planes.min()), 0) * unit, max(float(clean.planes.max()), 255) * unit
        shapes = degraded.planes.shape[1:], clean.planes.shape[1:]
        return Restorer(method, model, *shapes, degraded.white, clean.white, span, **fields)
