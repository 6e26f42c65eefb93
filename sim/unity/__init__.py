"""Speaking to a server as Unity does."""
