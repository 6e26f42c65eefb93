"""The networks, model files, fast inference and the pilot."""
