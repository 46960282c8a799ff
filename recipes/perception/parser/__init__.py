"""Trains the network that parses a person."""
