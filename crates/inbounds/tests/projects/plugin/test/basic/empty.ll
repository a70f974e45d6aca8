; Without a line to run.
