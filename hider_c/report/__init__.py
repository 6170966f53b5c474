"""Files for people to read: the review sheet, and predictions that are safe in a spreadsheet."""
