"""A head as a file for other programs: binary glTF, with its rig, within a budget of triangles."""
