"""Driving logs: finding, reading, checking and summarising them."""

from data.log.read import read_recording

__all__ = ["read_recording"]
