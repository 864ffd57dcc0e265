# A later stage of a step, which an earlier stage can call off.
parameters:
  - {name: skipOptional, type: tensor, dtype: float32, elements: 1, optional: true, doc: "Anything but 0 leaves every tensor as it is."}
