"""Typed tables, and the readers that make them from files, frames and arrays."""
