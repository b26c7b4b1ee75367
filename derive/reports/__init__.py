"""A posterior's shape, in numbers, words and a figure.

numbers    verified values, each as tight as its printed form needs
request    what the user states: the effect, its scale, the direction of benefit
summary    the numbers of a report
profile    the density and the atoms, sampled for drawing
remarks    sentences that follow from the summary and the profile
layout     the tables as text, Markdown, LaTeX and HTML
figure     the drawing
files      formats by suffix, and writing several files at once
reporting  `report` and `Report`
"""
