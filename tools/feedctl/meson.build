# The operators' command line.
