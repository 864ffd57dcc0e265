"""Runs a case: makes its inputs, calls both sides, judges the outputs, and shrinks and saves a failure."""
