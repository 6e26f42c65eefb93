"""Scoring models without Unity."""
