"""Finding the car's lane in a picture."""

from models.lanes.finder import LaneFinder
from models.lanes.smoother import LaneSmoother

__all__ = ["LaneFinder", "LaneSmoother"]
