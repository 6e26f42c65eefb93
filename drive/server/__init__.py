"""The server that the simulator connects to."""

from drive.server.server import Server

__all__ = ["Server"]
