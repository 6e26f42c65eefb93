"""Traffic signs: their classes, the public data sets, and drawings of them."""
