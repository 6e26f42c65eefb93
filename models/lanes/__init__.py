"""Finding the car's lane in a picture."""

from models.lanes.finder import LaneFinder, LaneSmoother

__all__ = ["LaneFinder", "LaneSmoother"]
