"""`medrel history`: the gates of many runs, read from their report.json alone."""
