"""From a file's bytes to rows. `read.py` chooses the format."""
