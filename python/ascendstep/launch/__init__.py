"""From the caller's tensors to an enqueued kernel."""
