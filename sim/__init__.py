"""Stand-ins for Unity: a drawn world, the replay of a recording, the client and the score."""
