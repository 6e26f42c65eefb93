"""The pilot: a frame and a speed in, steering and throttle out."""

from models.pilot.pilot import Command, Pilot

__all__ = ["Command", "Pilot"]
