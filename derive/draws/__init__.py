"""A sampler's draws, described as the discrete distribution they are, and tested against an exact posterior.

chains            files and arrays -> each variable's chains, with the help of `arrays` and `cmdstan`
roles             which columns are variables, and which hold chains, counters or weights
empirical         quantiles and masses of the draws, by counting
peaks             apparent modes
mixing            R-hat, ESS and Monte Carlo error; whether the chains agree on a probability
against           the test against exact probabilities, which `posterior` takes from a model
summary, text     `summarize_draws`, and its result as a page of text
"""
