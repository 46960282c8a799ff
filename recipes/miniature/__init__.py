"""The whole paper at a size that any CPU runs."""
