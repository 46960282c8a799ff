"""Builds the head template, and trains the network that gives hair and clothes their shape."""
