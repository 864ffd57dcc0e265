"""`ascendstep doctor`."""
