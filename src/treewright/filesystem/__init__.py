"""Files and streams. Standard library only."""
