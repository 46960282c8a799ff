"""The built-in model that draws hair, beards and age, learned from portraits."""
