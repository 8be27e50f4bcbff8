"""What the points of many faces say."""
