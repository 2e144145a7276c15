"""Turns users' files into the job table."""
