"""Putting a head back into its photo, and lifting it out."""
