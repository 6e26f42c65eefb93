"""What the server and the built-in client agree on. Importing this is quick."""

DEFAULT_HOST = "127.0.0.1"  # Unity connects to this address and port, and no other
DEFAULT_PORT = 4567
CLOCK_FIELD = "lapwise_time_s"  # in the telemetry of a built-in simulator that outruns the real clock
