"""Mutation testing of `ascendstep verify`, behind scripts/mutate."""
