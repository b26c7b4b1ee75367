"""Four ways to enclose an expression: on an interval, on a complex disc, by a series, and toward infinity."""
