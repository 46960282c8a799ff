"""Rigid things to wear, built as meshes that fit a head and are painted in its light."""
