"""Training a steering model."""
