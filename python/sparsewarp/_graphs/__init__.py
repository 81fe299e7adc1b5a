"""Graphs and their jobs."""
