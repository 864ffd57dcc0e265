"""`ascendstep profile`. The cost model itself is in sim/timing. Nothing here is a public interface."""
