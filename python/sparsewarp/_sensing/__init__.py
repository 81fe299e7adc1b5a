"""Compressed sensing. The package exports what is public."""
