"""Finding faces and their points with the shipped networks, where nothing has been marked."""

from bayeslens.engine.landmarks.finding.faces import FoundFace, detect_faces, face_at, find_faces

__all__ = ["FoundFace", "detect_faces", "face_at", "find_faces"]
