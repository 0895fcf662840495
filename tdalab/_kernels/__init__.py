"""Loops compiled by numba. They take validated arrays, and import only `tdalab._utils`."""
