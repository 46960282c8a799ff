"""Trains the networks that detect faces and parse people."""
