"""From files and frames to tables. A module for each format finds the cells, and ``table`` types them."""
