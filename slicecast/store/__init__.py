"""Keeps builds in SQLite."""
