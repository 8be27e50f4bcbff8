"""Combining one window's edit of an image with what another window saved meanwhile."""

from dataclasses import replace

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation, Faces, PointState, same_faces
from bayeslens.engine.landmarks.marks import Marks


def merge_marks(base: Marks, own: Marks, theirs: Marks) -> tuple[Marks, bool]:
    """Both edits of `base`, and whether a point of theirs had to give way to one of `own`.

    Automatic faces are nobody's edit, so they stay only where there is room for them.
    """
    merged, clash = merge_faces(base.own_faces, own.own_faces, theirs.own_faces)
    withdrawn = set(base.dismissed) - (set(own.dismissed) & set(theirs.dismissed))
    dismissed = tuple(
        spot for spot in dict.fromkeys(own.dismissed + theirs.dismissed) if spot not in withdrawn
    )
    no_face = theirs.no_face if own.no_face == base.no_face else own.no_face
    settled = Marks((), dismissed, no_face).with_faces(merged)
    # Only what they did can displace an automatic face that this window shows.
    shown = set(map(_content, own.own_faces))
    news = Marks(
        tuple(face for face in merged if _content(face) not in shown),
        tuple(set(dismissed) - set(own.dismissed)),
        settled.no_face,
    )
    faces = list(merged)
    for at, face in enumerate(own.faces):
        if face.automatic and news.has_room_for(face):
            faces.insert(at, face)
    found = [face for face in theirs.faces if face.automatic and base.has_room_for(face)]
    return replace(settled, faces=tuple(faces)).adding(found), clash


def merge_faces(base: Faces, own: Faces, theirs: Faces) -> tuple[Faces, bool]:
    """Both edits of `base`, point by point, and whether a point of theirs had to give way to one of `own`."""
    if same_faces(theirs, own):
        return tuple(
            replace(other, details=mine.details) for mine, other in zip(own, theirs, strict=True)
        ), False
    blank = Annotation.blank(len((*base, *own, *theirs)[0].points))
    own_of, theirs_of = _successors(base, own), _successors(base, theirs)
    own_new = [face for face in own if face not in own_of.values()]
    theirs_new = [face for face in theirs if face not in theirs_of.values()]
    counterpart = _successors(tuple(own_new), tuple(theirs_new), unrelated=True)
    origin = {face: before for before, face in own_of.items()}
    triples: list[tuple[Annotation, Annotation | None, Annotation | None]] = [
        (origin[mine], mine, theirs_of.get(origin[mine]))
        if mine in origin
        else (blank, mine, counterpart.get(mine, blank))
        for mine in own
    ]
    triples += [(before, None, other) for before, other in theirs_of.items() if before not in own_of]
    triples += [(blank, blank, other) for other in theirs_new if other not in counterpart.values()]
    faces, clash = [], False
    for before, mine, other in triples:
        face, lost = _merged(before, mine or blank, other or blank)
        if (mine and other) or (face.states != PointState.UNSET).any():
            faces.append(face)
        clash |= lost
    return tuple(faces), clash


def _merged(before: Annotation, mine: Annotation, other: Annotation) -> tuple[Annotation, bool]:
    own_edit, their_edit = _differences(before, mine), _differences(before, other)
    settled_by_them = their_edit & ~other.pending
    taken = own_edit & ~(settled_by_them & mine.pending)  # A suggestion never displaces a person's point.
    face = replace(
        other,
        points=np.where(taken[:, None], mine.points, other.points),
        states=np.where(taken, mine.states, other.states),
        other_points={**mine.other_points, **other.other_points},
        details=mine.details if mine.details != before.details else other.details,
    )
    return face, bool((taken & settled_by_them & _differences(mine, other)).any())


def _content(face: Annotation) -> bytes:
    return np.nan_to_num(face.points).tobytes() + face.states.tobytes()


def _differences(first: Annotation, second: Annotation) -> np.ndarray:
    moved = (np.nan_to_num(first.points) != np.nan_to_num(second.points)).any(axis=1)
    return moved | (first.states != second.states)


def _successors(old: Faces, new: Faces, *, unrelated: bool = False) -> dict[Annotation, Annotation]:
    """Which new face each old one has become, nearest first.

    `unrelated` faces were begun apart, so they are one face only if nothing speaks against it.
    """
    if (
        len(old) == len(new)
        and not unrelated
        and sum(not a.same_as(b) for a, b in zip(old, new, strict=True)) <= 1
    ):
        return dict(zip(old, new, strict=True))
    unclaimed = {_content(face): face for face in new}
    found = {face: same for face in old if (same := unclaimed.pop(_content(face), None))}
    left = [(second, b) for second, b in enumerate(new) if b not in found.values()]
    pairs = [
        (_distance(a, b), first, second)
        for first, a in enumerate(old)
        if a not in found
        for second, b in left
    ]
    for distance, first, second in sorted(pairs):
        is_free = old[first] not in found and new[second] not in found.values()
        if is_free and (distance <= 1 or (len(old) == len(new) and not unrelated)):
            found[old[first]] = new[second]
    return found


def _distance(first: Annotation, second: Annotation) -> float:
    """How far the points that both have lie apart, in radii of the larger face; 1 if they have none in common."""
    shared = first.located & second.located
    if not shared.any():
        return 1
    radius = max(float(np.hypot(*face.points[face.located].std(axis=0))) for face in (first, second))
    return float(np.median(np.hypot(*(first.points - second.points)[shared].T))) / max(radius, 1)
