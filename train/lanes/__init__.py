"""Training the lane network: its pictures, their augmentation, the fit and the report."""
