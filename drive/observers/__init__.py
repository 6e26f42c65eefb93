"""Everything that runs after a reply has been sent."""
