"""Recordings, sign and lane sets, and the geometry of the camera and the car."""
