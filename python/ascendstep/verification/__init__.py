"""The inside of `ascendstep verify`, `ascendstep compare` and `ascendstep.testing`, which are its public face.

comparison    two tensors -> errors, a verdict and an explanation
tensor_files  .npy, .npz, .safetensors and .bin, read a slab at a time
cases         what to run: standard, random, or from the user's file
running       case -> inputs -> outputs -> result; shrinking and saving a failure
reports       results -> terminal, JSON, JUnit XML, HTML
"""
