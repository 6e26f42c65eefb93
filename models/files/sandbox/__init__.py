"""Reading an untrusted file in a process of its own. These scripts find each other by file name."""
