"""What every part shares: errors, safe writing, progress bars, reports and command-line plumbing."""
