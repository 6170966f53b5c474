"""Typed tables, and the one way in which a raw cell becomes the value of an input."""
