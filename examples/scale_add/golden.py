def scale_add(x, y, alpha):
    return alpha * x.astype("float64") + y.astype("float64")
