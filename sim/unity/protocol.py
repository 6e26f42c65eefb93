"""Where the Unity simulator dials."""

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 4567
