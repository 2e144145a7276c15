"""Turns runs into slices, members and findings."""
