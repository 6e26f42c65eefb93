"""Training the sign classifier and the sign finder."""
