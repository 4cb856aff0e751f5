"""Derives the constants of the C headers from each curve's defining numbers."""
