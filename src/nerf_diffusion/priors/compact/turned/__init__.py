"""What is particular to a head that is built from a turned photo, taking the person to be alike on both sides."""
