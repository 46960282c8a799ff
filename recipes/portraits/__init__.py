"""The portrait model, which draws hair, beards and age."""
