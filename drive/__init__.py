"""The server that the simulator connects to, and the commands that score, record and annotate driving."""
