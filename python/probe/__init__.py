"""Asks the installed PyTorch about an API, and records tests of it by running it."""
