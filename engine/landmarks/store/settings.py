"""A tree's schemes and options. Each subfolder's store has its own, so that it also opens on its own."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.documents import Document
from bayeslens.engine.landmarks.scheme import (
    BUILT_IN_SIZES,
    Scheme,
    built_in_scheme,
    built_in_schemes,
    is_built_in,
    numbered_names,
    read_scheme,
    scheme_text,
)
from bayeslens.engine.landmarks.store.directory import SET_ASIDE, json_files
from bayeslens.engine.landmarks.store.inventory import Inventory
from bayeslens.engine.landmarks.store.listing import subfolder_of
from bayeslens.engine.landmarks.store.notebook import Notebook
from bayeslens.engine.landmarks.store.options import OPTIONS_FILE, Options, read_options, write_options

SCHEME_FILE = "scheme.json"

_SAMPLED_RECORDS = 200


class TreeSettings:
    def __init__(self, inventory: Inventory, notebook: Notebook) -> None:
        self._inventory = inventory
        self._schemes: dict[str, Scheme] = {}
        self._options: dict[str, Options] = {}
        parsed: dict[bytes, Scheme] = {}  # Thousands of subfolders have the same.
        for subfolder in inventory.listing.stores:
            store = inventory.store(subfolder)
            try:
                if path := store.find(SCHEME_FILE):
                    text = Document(path).content
                    self._schemes[subfolder] = parsed[text] = parsed.get(text) or read_scheme(path)
            except BayesLensError as error:
                notebook.add(f"{error} The scheme was worked out from the points instead.")
            try:
                if store.find(OPTIONS_FILE):
                    self._options[subfolder] = read_options(store)
            except BayesLensError as error:
                notebook.add(str(error))
        self._leader = self._leading_subfolder()

    def stored_scheme(self) -> Scheme | None:
        """The top folder's; else the subfolders' that shows most of their points; else what the records tell."""
        return self._schemes.get(self._leader) or self._scheme_of_records()

    def known_schemes(self) -> list[Scheme]:
        """Those of the subfolders, and those that the top folder had before."""
        schemes, store = list(self._schemes.values()), self._inventory.store("")
        for place in (store.home / SET_ASIDE, store.spare / SET_ASIDE):
            for name in json_files(place):
                with suppress(BayesLensError):
                    if name.startswith("scheme."):
                        schemes.append(read_scheme(place / name))
        return list(dict.fromkeys(schemes))

    def pts_origin(self, subfolder: str = "") -> int:
        """What the .pts files of the subfolder's images call the first pixel, as the nearest store says."""
        return next((self._options[at].pts_origin for at in _upwards(subfolder) if at in self._options), 1)

    def file_order(self, subfolder: str, count: int) -> tuple[str, ...]:
        """The keys of the points in files that only count them, by the nearest store that knows of `count` points."""
        orders = []
        for at in dict.fromkeys([*_upwards(subfolder), self._leader]):
            orders.append(self._options.get(at, Options()).file_points)
            if at and at in self._schemes:  # Opened on its own, it reads them in the order of its scheme.
                orders.append(self._schemes[at].keys)
        return min(filter(None, orders), key=lambda order: len(order) != count, default=())

    @property
    def has_file_order(self) -> bool:
        """Whether some files' points may be read in another order than that of the scheme."""
        orders = {scheme.keys for scheme in self._schemes.values()}
        return len(orders) > 1 or any(options.file_points for options in self._options.values())

    def keep_file_order(self, count: int, old: Scheme, new: Scheme, *, edited: bool) -> None:
        """Before the scheme changes, note what the points are in files that only count them, `count` to a face."""
        order = self.file_order("", count)
        if len(old) == count and (len(order) != count or set(order).isdisjoint(old.keys)):
            order = old.keys
        elif len(order) != count:
            order = built_in_scheme(count).keys if count in BUILT_IN_SIZES else numbered_names(count)
        # A scheme from elsewhere with as many points, but other names, is there to name the files' points.
        if edited or len(new) != count or set(new.keys) == set(order):
            self._write_options("", replace(read_options(self._inventory.store("")), file_points=order))

    def set_pts_origin(self, origin: int) -> None:
        for subfolder in {"", *self._options}:
            options = read_options(self._inventory.store(subfolder))
            self._write_options(subfolder, replace(options, pts_origin=origin))

    def set_scheme(self, subfolder: str, scheme: Scheme) -> str | None:
        """Returns any warning. A scheme of the user's own that it replaces is set aside."""
        store = self._inventory.store(subfolder)
        if existing := store.find(SCHEME_FILE):
            old = read_scheme(existing)  # It raises for a file that must not be overwritten.
            if old.name != scheme.name and not is_built_in(old):
                store.set_aside(existing, keep=True)
        warning = store.write(SCHEME_FILE, scheme_text(scheme))
        self._schemes[subfolder] = scheme
        return warning

    def prepare_for_record(self, subfolder: str, scheme: Scheme, count: int) -> None:
        """Have the subfolder open on its own as it does now. Other tools' files have `count` points, or 0."""
        store = self._inventory.store(subfolder)
        present = store.find(SCHEME_FILE) is not None
        # A file that is there but not known here is damaged, or was written since by another window.
        if present and (not subfolder or self._schemes.get(subfolder, scheme) == scheme):
            return
        options = Options(self.pts_origin(subfolder), self.file_order(subfolder, count))
        if count and options not in (Options(), Options(1, scheme.keys)):
            read_options(store)  # It raises for a file that must not be overwritten.
            self._write_options(subfolder, options)
        self.set_scheme(subfolder, scheme)

    def _write_options(self, subfolder: str, options: Options) -> None:
        write_options(self._inventory.store(subfolder), options)
        self._options[subfolder] = options

    def _leading_subfolder(self) -> str:
        if "" in self._schemes or not self._schemes:
            return ""
        sizes = Counter(subfolder_of(record.image) for record in self._inventory.records.values())
        first: dict[int, str] = {}
        weights: Counter[str] = Counter()
        for subfolder, scheme in self._schemes.items():
            weights[first.setdefault(id(scheme), subfolder)] += 1 + sizes[subfolder]
        keys = {subfolder: set(self._schemes[subfolder].keys) for subfolder in weights}

        def shown(candidate: str) -> float:
            return sum(weights[at] * len(keys[at] & keys[candidate]) / len(keys[at]) for at in weights)

        return max(weights, key=lambda at: (shown(at), weights[at]))

    def _scheme_of_records(self) -> Scheme | None:
        """Records name their points, so they outlive the loss of the scheme's file."""
        keys: dict[str, object] = {}
        for record in islice(self._inventory.records.values(), _SAMPLED_RECORDS):
            with suppress(BayesLensError):
                for face in record.marks().faces:
                    keys |= face.points
        for scheme in sorted(built_in_schemes(), key=len) if keys else ():
            if keys.keys() <= set(scheme.keys):
                return scheme
        with suppress(BayesLensError):  # There are no points, or they make no scheme.
            return Scheme(f"{len(keys)} points", tuple(keys))
        return None


def _upwards(subfolder: str) -> Iterator[str]:
    while subfolder:
        yield subfolder
        subfolder = subfolder_of(subfolder[:-1])
    yield ""
