"""Which file or folder an own method is. Nothing here runs the user's code."""

import ast
import os
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.options import Option

KINDS = ("function", "model", "folder")
# Not .npy or the like, which a function may well write at every call.
_WEIGHT_SUFFIXES = (".pt", ".pth", ".ckpt", ".safetensors", ".onnx", ".h5", ".keras")
TIME_LIMIT = Option(
    "time_limit",
    "Time limit",
    60.0,
    "Your own function or model is stopped after so many seconds on one image, or on each megapixel of a larger one.",
    (0.1, 1_000_000),
    unit="s",
)


@dataclass(frozen=True)
class OwnSpec:
    #: One of KINDS.
    kind: str
    #: Absolute.
    path: Path
    function: str = ""

    @property
    def is_code(self) -> bool:
        return self.kind != "folder"

    def name(self, taken: Container[str] = ()) -> str:
        """Such as "mine.py:smooth", "net.onnx" or "results/", with as many folders as make it a free name."""
        ending = {"function": f":{self.function}", "model": "", "folder": "/"}[self.kind]
        parts = self.path.parts
        names = ["/".join(parts[-count:]) + ending for count in range(1, len(parts) + 1)]
        return next((name for name in names if name not in taken), names[-1])

    def describe(self) -> str:
        """For a tooltip."""
        if self.kind == "folder":
            return f"The results in {self.path}, matched to the images by name."
        what = f"function {self.function} in" if self.function else "model"
        return f"Your {what} {self.path}. It is loaded again when the file changes."

    def files(self) -> list[Path]:
        """Those that decide what the code does: its own, the modules beside it that it imports, and their weights."""
        found = [self.path]
        for file in found if self.kind == "function" else ():
            if file.suffix.lower() == ".py":
                found += [
                    each for each in dict.fromkeys(_used_files(file, self.path.parent)) if each not in found
                ]
        return found


def parse_spec(text: str, others: Iterable[str] = ()) -> OwnSpec:
    """From "FILE.py:FUNCTION", "FILE.py" with one such function, "FILE.onnx" or "FOLDER".

    `others` are the names that the complaint about any other text lists.
    """
    file, colon, function = text.rpartition(":")
    if not (colon and file.lower().endswith(".py")):
        file, function = text, ""
    path = Path(os.path.abspath(os.path.expanduser(file)))  # noqa: PTH100, PTH111  (Links keep their names.)
    suffix = path.suffix.lower()
    if text and os.path.isdir(path):  # noqa: PTH112  (pathlib's test can raise)
        return OwnSpec("folder", path)
    if suffix not in (".py", ".onnx"):
        listed = "".join(f"{name}, " for name in others)
        raise BayesLensError(
            f"A method must be {listed}FILE.py:FUNCTION, FILE.onnx or a folder of results, not {text!r}."
        )
    with explaining_os_errors("read", file):
        path.stat()
    if suffix == ".onnx":
        return OwnSpec("model", path)
    if not function and len(functions := denoising_functions(path)) > 1:
        raise BayesLensError(
            f"{path.name} has the functions {', '.join(functions)}; name one, as in {file}:{functions[0]}."
        )
    return OwnSpec("function", path, function or functions[0])


def name_methods(
    texts: Iterable[str], built_in: Sequence[str], known: Mapping[str, OwnSpec] | None = None
) -> tuple[tuple[str, ...], dict[str, OwnSpec]]:
    """A name for each distinct method among `texts`, and the specs of those that are not `built_in`."""
    names, own = [], dict(known or {})
    for text in texts:
        names.append(text if text in built_in else enter(parse_spec(text, built_in), own))
    return tuple(dict.fromkeys(names)), own


def file_name(method: str) -> str:
    """A method's name, fit to be part of a file's."""
    return method.strip("/").replace("/", "-").replace(":", "-")


def enter(spec: OwnSpec, own: dict[str, OwnSpec]) -> str:
    """The name under which `own` holds the spec, which is added if it is new."""
    name = next((name for name, each in own.items() if each == spec), None) or spec.name(own)
    own[name] = spec
    return name


def denoising_functions(path: Path) -> list[str]:
    """The public functions of a Python file that can be called with two arguments. It is an error if there are none."""
    names = [
        node.name
        for node in _parsed(path).body
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_") and _takes_two(node.args)
    ]
    if not names:
        raise BayesLensError(
            f"{path.name} has no function of two arguments, such as def denoise(image, sigma)."
        )
    return list(dict.fromkeys(names))


def _takes_two(arguments: ast.arguments) -> bool:
    count = len(arguments.posonlyargs) + len(arguments.args)
    return count - len(arguments.defaults) <= 2 and (count >= 2 or arguments.vararg is not None)


def _parsed(path: Path) -> ast.Module:
    with explaining_os_errors("read", path):
        source = path.read_bytes()
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError) as error:
        place = f", line {line}" if (line := getattr(error, "lineno", None)) else ""
        raise BayesLensError(f"{path.name}{place}: {getattr(error, 'msg', error)}.") from error


def _used_files(file: Path, folder: Path) -> list[Path]:
    try:
        nodes = list(ast.walk(_parsed(file)))
    except BayesLensError:
        return []  # Running it will give the cause.
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    tops = sorted({module.partition(".")[0] for module in modules})
    files = [
        each for top in tops for each in (*folder.glob(f"{top}.py"), *sorted(folder.glob(f"{top}/**/*.py")))
    ]
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    weights = [
        base / text for text in texts if text.endswith(_WEIGHT_SUFFIXES) for base in (folder, Path.cwd())
    ]
    return files + list(filter(os.path.isfile, weights))
