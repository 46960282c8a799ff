"""A working face for any built-in head: expressions, gaze and motion, and the rig that they drive."""
