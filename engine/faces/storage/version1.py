"""Bringing the header of a version 1 file up to version 2."""

from typing import Any

# Version 1 tagged each object with a "type". These are the fields of each that version 2 calls otherwise.
_RENAMED = {
    "Kit": {"white": "photo_white"},
    "Restorer": {"verdict": "check"},
    "CameraModel": {"untone": "inverse_tone"},
    "Camera": {"table": "tone_table"},
    "Inverse": {"outline": "encoder"},
    "RidgeModel": {"clean": "clean_faces", "degraded": "degraded_faces"},
    "Minimax": {
        "signals": "clean_faces",
        "measurements": "degraded_faces",
        "instrument_distances": "landmark_distances",
        "instrument_bandwidth": "landmark_bandwidth",
        "measurement_bandwidth": "image_bandwidth",
        "instrument_curve": "landmark_curve",
        "measurement_curve": "image_curve",
    },
}


def migrate(header: dict[str, Any]) -> dict[str, Any]:
    """Arrays stay the bare names of their members, since version 1 has no checksums but those of zip."""
    migrated = _renamed(header["kit"])
    restorer = migrated["restorer"]
    if restorer["check"]:
        restorer["reason"] = restorer["check"]["reason"]
    return migrated


def _renamed(node: Any) -> Any:
    if isinstance(node, list):
        return [_renamed(item) for item in node]
    if not isinstance(node, dict):
        return node
    names = _RENAMED.get(node["type"], {})
    return {names.get(name, name): _renamed(value) for name, value in node.items() if name != "type"}
