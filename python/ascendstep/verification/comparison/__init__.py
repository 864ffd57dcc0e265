"""The one comparison behind `verify`, `compare` and `assert_close`."""
