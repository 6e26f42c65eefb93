"""The settings for connecting to a server. Importing this is quick."""

from lapwise.common.settings import Flag, Number, Option
from sim.settings import TrackSettings
from sim.unity.protocol import DEFAULT_HOST, DEFAULT_PORT


class RemoteSettings(TrackSettings):
    heading = "connecting to a server"

    host: Option[str, str] = Option("the server's address", DEFAULT_HOST)
    port: Number[int] = Number(1, 65535, "the server's port", DEFAULT_PORT)
    real_time: Flag = Flag("go no faster than a real car would")
