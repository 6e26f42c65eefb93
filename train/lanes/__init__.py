"""Training the lane network: its pictures, their variation, the fit and the report."""
