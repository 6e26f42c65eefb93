"""The page that shows a drive as it happens."""
