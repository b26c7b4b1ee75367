"""Groups in doubles, a block at a time. A value that fails its error check is NaN, and its group is done precisely."""
