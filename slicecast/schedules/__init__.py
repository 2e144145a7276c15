"""Turns the text of schedules into due times."""
