"""Finding and naming traffic signs."""

from models.signs.finder import SignFinder

__all__ = ["SignFinder"]
