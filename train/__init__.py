"""Recipes and reports for the steering, lane and sign networks."""
