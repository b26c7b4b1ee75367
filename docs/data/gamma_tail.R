# R's pgamma against a table that `derive table` wrote.
table <- read.csv("gamma_tail.csv", check.names = FALSE)
stopifnot(all(table$status == "proven"))
theirs <- pgamma(table$x, shape = table$a, lower.tail = FALSE)
worst <- max(abs(theirs / table[["P(v > x)"]] - 1))
cat(nrow(table), "rows, worst relative error", signif(worst, 2), "\n")
stopifnot(worst < 1e-12)
