"""Utilities that every subpackage shares. They import nothing else from tdalab."""
