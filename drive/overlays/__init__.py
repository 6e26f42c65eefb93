"""Finding and drawing lanes, signs and attention."""
