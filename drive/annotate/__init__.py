"""Annotating videos, pictures and the screen."""
