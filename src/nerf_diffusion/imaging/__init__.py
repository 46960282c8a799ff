"""Filters, colour and small image networks. Nothing here knows about faces."""
