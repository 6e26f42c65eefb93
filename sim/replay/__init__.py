"""Letting a model drive along a real recording."""
