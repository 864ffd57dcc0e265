"""Runs one step of MXNet's multi_mp_sgd_update for each line that it reads, and answers with a line."""

import sys

import mxnet

count = int(sys.argv[1])
master = mxnet.nd.random.normal(shape=count)
weight, grad = master.astype("float16"), mxnet.nd.random.normal(shape=count).astype("float16")
for _ in sys.stdin:
    mxnet.nd.multi_mp_sgd_update(weight, grad, master, lrs=[0.01], wds=[1e-4], num_weights=1, out=weight)
    mxnet.nd.waitall()
    print(flush=True)
