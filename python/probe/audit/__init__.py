"""Measures how well tests test an API: what they run of it, and which wrong implementations they would pass."""
