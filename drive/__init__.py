"""The server that the simulator dials, and the commands that score, record and annotate driving."""
