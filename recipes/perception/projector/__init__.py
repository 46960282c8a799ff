"""Trains the network that finds faces and places their keypoints."""
