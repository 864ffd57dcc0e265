def scale_add(x, y, alpha):
    exact = alpha * x.astype("float64") + y.astype("float64")
    return exact.astype(x.dtype)
