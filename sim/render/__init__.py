"""Drawing a world as a camera sees it."""
