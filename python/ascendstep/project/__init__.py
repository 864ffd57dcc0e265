"""An operator project: generating code from its specs, and building it with CANN."""
