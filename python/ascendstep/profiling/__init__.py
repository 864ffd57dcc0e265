"""`ascendstep profile`. The cost model itself is in sim/ascendc/src/timing. Nothing here is a public interface."""
