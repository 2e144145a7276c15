"""Side-by-side timings. Run `make bench`."""
