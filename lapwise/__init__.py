"""The console script, and the plumbing that every command shares."""

__version__ = "0.1.0"
