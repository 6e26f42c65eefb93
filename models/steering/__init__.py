"""Steering models, and the preprocessing that they need."""

from models.steering.model import load_steering

__all__ = ["load_steering"]
