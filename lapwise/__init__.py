"""The console script, and the plumbing that every command shares."""
