"""Learners: each turns a table into a rule list."""
