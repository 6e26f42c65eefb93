"""What is in a world: its track, road, scenery and signs. Nothing here draws."""
