"""What to run: the specs' standard cases, random ones, and those in users' files."""
