"""Working with a real CANN toolkit: finding it, building our operator package with it, and reading its headers."""
