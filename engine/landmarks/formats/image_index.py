"""Looking up images by the end of their paths."""

import unicodedata
from collections.abc import Iterable, Sequence

_FEW = 50  # Among more images of one name, the spelling is not worth comparing.


def folded(name: str) -> str:
    """A name as Windows and macOS compare it."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFKC", name).casefold()


def stem(name: str) -> str:
    return name.rpartition(".")[0] or name


class ImageIndex:
    """Absolute paths of images, looked up by name or stem, in any letter case."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = list(paths)
        self._by_ending: dict[int, dict[str, list[str]]] = {}

    def __bool__(self) -> bool:
        return bool(self._paths)

    def matches(self, parts: Sequence[str]) -> list[str]:
        """The images whose path ends with these folders and this name or stem. Exact spelling comes first."""
        ending = "/".join(parts)
        similar = self._endings(len(parts)).get(folded(ending), [])
        if not 1 < len(similar) <= _FEW:
            return similar
        exact = [path for path in similar if path.endswith(f"/{ending}")]
        return sorted(exact or [path for path in similar if stem(path).endswith(f"/{ending}")] or similar)

    def has_folder(self, name: str) -> bool:
        return folded(f"{name}/") in self._endings(2)

    def _endings(self, length: int) -> dict[str, list[str]]:
        if length not in self._by_ending:
            index: dict[str, list[str]] = {}
            for path in self._paths:
                key = folded("/".join(path.split("/")[-length:]))
                for ending in (key, stem(key), key[: key.rfind("/") + 1]):
                    index.setdefault(ending, []).append(path)
            self._by_ending[length] = index
        return self._by_ending[length]
