"""Looking for the inputs at which a function fails, given only their ranges.

trials     one input, tried: its reference, its score, and whether the problem's conditioning excuses an error
climbing   where to try next: hard inputs, steps toward a larger error, and seams
findings   the failures, sorted into connected regions; `links` says which are connected
shrinking  a failure, moved to short numbers
running    the search from start to end, and `result` what it returns
"""
