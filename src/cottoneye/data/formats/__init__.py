"""One file for each label format, and what their readers share."""
