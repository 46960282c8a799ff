"""The network that completes the sides of a head."""
