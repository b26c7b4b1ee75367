# Simulates fits by Laplace's approximation, exports them, and records what lme4 gives with 25 nodes instead.
#
#   Rscript exact_fits.R EXPORTER.R FOLDER SEED GROUPS
#
# Each fit gives NAME.json, and rows in `expected.csv`. The files in exact_fits/ are those of seed 1, with 14 groups.

arguments <- commandArgs(trailingOnly = TRUE)
source(arguments[1])
setwd(arguments[2])
suppressMessages(library(lme4))
set.seed(as.integer(arguments[3]))
groups <- as.integer(arguments[4])

d <- data.frame(g = factor(sample(rep(seq_len(groups), length.out = 5 * groups - 3))))
rows <- nrow(d)
d <- within(d, {
  x <- round(rnorm(rows) * 4) / 4
  f <- factor(sample(c("a", "b", "c"), rows, replace = TRUE))
  n <- sample(2:6, rows, replace = TRUE)
  signal <- 0.4 * x + rnorm(groups)[g]
  binary <- rbinom(rows, 1, plogis(2 * signal))
  k <- rbinom(rows, n, plogis(signal))
  count <- rpois(rows, n * exp(0.8 * signal - 1))
  even <- ave(n, g, FUN = seq_along) %% 2
})
models <- list(
  binary = list(binary ~ x + (1 | g), binomial()),
  probit = list(cbind(k, n - k) ~ x + f + (1 | g), binomial("probit")),
  cloglog = list(cbind(k, n - k) ~ x + (1 | g), binomial("cloglog")),
  poisson = list(count ~ x + offset(log(n)) + (1 | g), poisson()),
  no_spread = list(even ~ x + (1 | g), binomial()),
  separated = list(ifelse(f == "c", 1, binary) ~ x + f + (1 | g), binomial())
)

tight <- glmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-9), tolPwrss = 1e-9)
expected <- NULL
for (name in names(models)) suppressMessages(suppressWarnings({
  formula <- models[[name]][[1]]
  family <- models[[name]][[2]]
  export_fit(glmer(formula, d, family), paste0(name, ".json"))
  if (name == "separated") next
  fit <- glmer(formula, d, family, nAGQ = 25, control = tight)
  deviance <- glmer(formula, d, family, nAGQ = 25, control = tight, devFunOnly = TRUE)
  best <- c(getME(fit, "theta"), fixef(fit))
  errors <- sqrt(diag(2 * solve(optimHess(best, deviance))))
  fall <- function(sd) {
    optim(best[-1], function(beta) deviance(c(sd, beta)), control = list(reltol = 1e-12))$value - deviance(best) - qchisq(0.95, 1)
  }
  end <- function(range) if (fall(range[1]) * fall(range[2]) > 0) 0 else uniroot(fall, range, tol = 1e-7)$root
  expected <- rbind(expected, data.frame(
    name, term = c("sd", names(fixef(fit))), estimate = best, se = errors,
    lower = end(c(0, best[1])), upper = end(best[1] + c(0, 3) * errors[1] * 2)
  ))
}))
write.csv(expected, "expected.csv", row.names = FALSE)
