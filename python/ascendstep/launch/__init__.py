"""Turns the caller's tensors into an enqueued kernel."""
