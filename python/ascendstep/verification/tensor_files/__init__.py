"""Files of tensors, which may be far larger than memory."""
