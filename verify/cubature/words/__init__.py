"""Arrays of balls whose middles are one or two doubles. On a large grid they are many times as quick as Arb's.

They rest on IEEE 754's rounding of sums, products and quotients, and on no library's elementary functions.

arithmetic   the balls, their sums and products, and the way to Arb's and back
functions    powers, exponentials, logarithms, and any function that has a series
"""
