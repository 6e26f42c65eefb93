"""What the steering, lane and sign trainers share."""
