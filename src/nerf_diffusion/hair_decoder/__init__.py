"""The network that turns a rough picture of hair or a beard into a photograph of it."""
