"""Sets of aligned faces: loaded, downloaded, drawn or degraded."""
