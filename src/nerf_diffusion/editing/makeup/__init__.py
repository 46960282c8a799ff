"""Edits that change a built-in person's colours alone: dye, make-up, skin, eyes, teeth and clothes."""
