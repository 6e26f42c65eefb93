"""The error that every part of the reader raises."""


class Unsupported(Exception):
    """The file uses something that cannot be rebuilt. The message finishes the sentence "Layer X ..."."""
