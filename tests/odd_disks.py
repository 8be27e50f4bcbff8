"""Disks that ignore letter case, and folders that refuse every write, even the administrator's.

Both are simulated where Python calls the system, so they hold for any way of reaching a file.
"""

import builtins
import errno
import io
import os
import pathlib

_LOOKING = ("stat", "lstat", "listdir", "scandir", "access")
_CHANGING = ("unlink", "remove", "rmdir", "mkdir", "chmod", "utime")
_MOVING = ("rename", "replace", "link")


class OddDisk:
    """The disk under `root`. Add folders to `read_only` to lock them with all that they hold."""

    def __init__(self, monkeypatch, root, *, ignores_case=False):
        self.root, self.ignores_case, self.read_only = os.fspath(root), ignores_case, set()
        self._real = {name: getattr(os, name) for name in (*_LOOKING, *_CHANGING, *_MOVING, "open")}
        calls = {name: self._one_path(name) for name in (*_LOOKING, *_CHANGING, "open")}
        calls |= {name: self._two_paths(name) for name in _MOVING}
        for name, call in calls.items():
            monkeypatch.setattr(os, name, call)
        self._real_open = io.open
        for module in (io, builtins):
            monkeypatch.setattr(module, "open", self._open)
        if accessor := getattr(pathlib, "_NormalAccessor", None):  # Python 3.10 keeps its own references.
            for name, call in (calls | {"open": self._open}).items():
                monkeypatch.setattr(accessor, name, staticmethod(call), raising=False)

    def _one_path(self, name):
        def call(path=".", *arguments, **named):
            path = self._stored_name(path)
            writes = name in _CHANGING or (name == "open" and arguments[0] & (os.O_WRONLY | os.O_RDWR))
            if writes and not (name == "mkdir" and os.path.lexists(path)):
                self._require_writable(path)
            return self._real[name](path, *arguments, **named)

        return call

    def _two_paths(self, name):
        def call(old, new, **named):
            old, existing = self._stored_name(old), self._stored_name(new)
            for path in (old, existing):
                self._require_writable(path)
            if existing == old:  # Only the case changes.
                existing = pathlib.Path(existing).with_name(pathlib.Path(new).name)
            return self._real[name](old, existing, **named)

        return call

    def _open(self, file, mode="r", *arguments, **named):
        file = self._stored_name(file)
        if set(mode) & set("wxa+"):
            self._require_writable(file)
        return self._real_open(file, mode, *arguments, **named)

    def _inside(self, path):
        return isinstance(path, str | os.PathLike) and str(os.fspath(path)).startswith(self.root + os.sep)

    def _stored_name(self, path):
        if not self.ignores_case or not self._inside(path):
            return path
        found = self.root
        for part in pathlib.Path(path).relative_to(self.root).parts:
            try:
                names = self._real["listdir"](found)
            except OSError:
                names = []
            found += os.sep + next((name for name in names if name.casefold() == part.casefold()), part)
        return found

    def _require_writable(self, path):
        if self._inside(path) and any(pathlib.Path(path).is_relative_to(folder) for folder in self.read_only):
            raise OSError(errno.EROFS, "Read-only file system", os.fspath(path))
