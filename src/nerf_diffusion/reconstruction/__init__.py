"""From observations of one person to their head: shape, then texture."""
