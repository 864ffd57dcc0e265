"""A module for each training framework. Each needs its framework, and nothing else imports it."""
