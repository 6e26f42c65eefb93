"""Reading any Keras model file as data, and rebuilding it from a fixed list of layers and operations."""
