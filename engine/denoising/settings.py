"""Everything that decides a denoised image, apart from the image and its noise."""

from dataclasses import asdict, dataclass

from bayeslens.engine.errors import require_choice, require_integer, require_number
from bayeslens.engine.sparse import DEFAULT_RUNS, ESTIMATORS, FITS

BASELINES = ("wavelet", "tv", "nl-means")
METHODS = ("nonlocal", *ESTIMATORS, *BASELINES)
EFFORTS = ("fast", "default", "best")
DICTIONARIES = ("dct", "wavelet", "learned")
SMALLEST_PATCH, LARGEST_PATCH = 4, 16
MAX_RUNS = 1000
MAX_STRENGTH = 10


@dataclass(frozen=True)
class Settings:
    """`denoise` describes the fields."""

    method: str = "nonlocal"
    effort: str = "default"
    strength: float = 1.0
    stride: int = 1
    patch_size: int = 8
    dictionary: str = "dct"
    fit: str = "em"
    threshold: float | None = None
    runs: int = DEFAULT_RUNS
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("The method", self.method, METHODS)
        require_choice("The effort", self.effort, EFFORTS)
        require_number("The strength", self.strength, 0, MAX_STRENGTH)
        require_integer("The patch size", self.patch_size, SMALLEST_PATCH, LARGEST_PATCH)
        require_integer(
            f"With patches of {self.patch_size} pixels, the stride", self.stride, 1, self.patch_size
        )
        require_choice("The dictionary", self.dictionary, DICTIONARIES)
        require_choice("The fit", self.fit, FITS)
        if self.threshold is not None:
            require_number("The threshold", self.threshold, 0, 1000)
        require_integer("The number of runs", self.runs, 1, MAX_RUNS)
        require_integer("The seed", self.seed, 0)

    def in_use(self) -> dict[str, object]:
        """The fields that the method reads."""
        names = ["method", "strength"]
        if self.method == "nonlocal":
            names += ["effort"]
        elif self.method in ESTIMATORS:
            names += ["stride", "patch_size", "dictionary", "fit"]
            names += ["threshold"] * (self.fit != "em") + ["runs", "seed"] * (self.method == "random-omp")
        return {name: value for name, value in asdict(self).items() if name in names}
