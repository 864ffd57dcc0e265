"""An installed CANN: its toolkit, and our operator package in it."""
