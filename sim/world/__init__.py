"""What is in a world: the track, the road, the scenery and the signs."""
