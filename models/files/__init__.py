"""Model files: finding, reading, caching and saving them."""
