"""What the Python programs in tools/ and benchmark/ share."""
