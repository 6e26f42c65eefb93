"""Rebuilding a model from any version of Keras, without running code from its file."""
