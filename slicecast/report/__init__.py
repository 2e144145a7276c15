"""Turns a build into a verdict, charts, HTML and PDF."""
