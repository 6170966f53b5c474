"""Inputs that a model works out for itself: what they are, their text and their values."""
