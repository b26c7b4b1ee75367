"""A posterior's shape, in numbers, words and a figure.

numbers    verified values, each as tight as its printed form needs
request    what the user states: the effect, its scale, the direction of benefit
findings   the numbers of one quantity
summary    the numbers of a report
pairing    those of the effect together with a second quantity
profile    the density and the atoms, sampled for drawing
surface    the joint density of the two, sampled for drawing
remarks    sentences that follow from the summary and the profile
layout     the tables as text, Markdown, LaTeX and HTML
figure     the drawing
contours   the drawing of a joint density
priors     prior, likelihood and posterior together
reporting  `report` and `Report`
"""
