"""Turns due times into runs."""
