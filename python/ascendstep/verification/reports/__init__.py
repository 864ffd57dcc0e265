"""Results as a terminal table, JSON, JUnit XML and an HTML page."""
