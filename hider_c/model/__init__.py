"""Rule lists: their meaning, their text and their file."""
