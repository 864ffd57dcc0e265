"""The binding, and the devices, memory, streams and tensors behind it."""
