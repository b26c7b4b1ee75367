# Simulates and exports a fit of each supported kind, and tries to export one of each unsupported kind.
#
#   Rscript fits.R EXPORTER.R FOLDER PACKAGE SEED GROUPS
#
# Each fit gives NAME.json. `expected.csv` has its ranef() and logLik(), written without the exporter, and
# `refused.csv` has the messages. The files in fits/ are some of those of seed 1, with 6 groups.

arguments <- commandArgs(trailingOnly = TRUE)
source(arguments[1])
setwd(arguments[2])
package <- arguments[3]
suppressMessages(library(package, character.only = TRUE))
set.seed(as.integer(arguments[4]))
groups <- as.integer(arguments[5])

d <- data.frame(g = factor(sample(rep(seq_len(groups), length.out = 6 * groups - 2)), labels = paste0("g", 1:groups)))
rows <- nrow(d)
d <- within(d, {
  x <- round(rnorm(rows), 2)
  z <- round(runif(rows, -1, 2), 2)
  f <- factor(sample(c("a", "b"), rows, replace = TRUE))
  h <- factor(sample(3, rows, replace = TRUE))
  w <- sample(c(0.5, 1, 1.75, 3), rows, replace = TRUE)
  exposure <- sample(4, rows, replace = TRUE)
  n <- sample(3:9, rows, replace = TRUE)
  signal <- 0.3 * x + rnorm(groups)[g] + 0.7 * rnorm(groups)[g] * x + 0.5 * rnorm(groups)[g] * z
  normal <- round(2 + signal + rnorm(rows, sd = 0.5), 2)
  k <- rbinom(rows, n, plogis(signal))
  binary <- rbinom(rows, 1, plogis(2 * signal))
  count <- rpois(rows, exposure * exp(0.7 * signal))
  spread <- rnbinom(rows, size = 2, mu = exp(1 + 0.7 * signal))
})
gaps <- transform(d, x = replace(x, 2:3, NA), k = replace(k, 7, NA), normal = replace(normal, g == "g2", NA))
empty <- transform(d, n = replace(n, 1, 0), k = replace(k, 1, 0), w = replace(w, 2, 0))
named <- d
levels(named$g)[1:6] <- c("007", "say \"hi\", \\ ", "two\nlines\t", "Zo\u00eb \u4e2d \U0001F600", "NA", " 007")

# A covariance that is held at a singular value, since no seed is sure to end on one.
held <- function(formula, family, theta) {
  parts <- glFormula(formula, d, family)
  deviance <- do.call(mkGlmerDevfun, parts)
  mkMerMod(environment(deviance), list(par = theta, fval = deviance(theta), conv = 0), parts$reTrms, parts$fr)
}

lme4_fits <- alist(
  intercept = glmer(binary ~ x + (1 | g), d, binomial),
  factor_response = glmer(factor(binary, labels = c("no", "yes")) ~ x + (1 | g), d, binomial),
  quadrature = glmer(cbind(k, n - k) ~ x + (1 | g), d, binomial, nAGQ = 9),
  no_quadrature = glmer(cbind(k, n - k) ~ x + (1 | g), d, binomial, nAGQ = 0),
  proportions = glmer(k / n ~ x + (1 | g), d, binomial, weights = n),
  probit = glmer(cbind(k, n - k) ~ x + (1 | g), d, binomial("probit")),
  cloglog = glmer(cbind(k, n - k) ~ x + (1 | g), d, binomial("cloglog")),
  lone_slope = glmer(cbind(k, n - k) ~ x + (0 + x | g), d, binomial),
  lone_slope_probit = glmer(cbind(k, n - k) ~ x + (0 + x | g), d, binomial("probit"), weights = w),
  lone_slope_cloglog = glmer(cbind(k, n - k) ~ x + (0 + x | g), d, binomial("cloglog"), weights = w),
  correlated = glmer(count ~ x + (x | g), d, poisson),
  uncorrelated = glmer(cbind(k, n - k) ~ x + (x || g), d, binomial),
  intercept_last = glmer(count ~ x + (0 + x | g) + (1 | g), d, poisson),
  two_slopes = glmer(count ~ x + (0 + x + z | g), d, poisson),
  contrast = glmer(cbind(k, n - k) ~ f + (f | g), d, binomial),
  levels = glmer(count ~ f + (0 + f | g), d, poisson),
  interaction = glmer(count ~ x + (1 | g:f), d, poisson),
  weighted_counts = glmer(cbind(k, n - k) ~ x + (1 | g), empty, binomial, weights = w),
  weighted_binary = glmer(binary ~ x + (1 | g), d, binomial, weights = w),
  weighted_poisson = glmer(count ~ x + (1 | g), d, poisson, weights = w),
  offsets = glmer(count ~ x + offset(log(exposure)) + (1 | g), d, poisson, offset = z / 10),
  negative_binomial = glmer.nb(spread ~ x + (1 | g), d),
  weighted_negative_binomial = glmer(spread ~ x + (x | g), d, MASS::negative.binomial(1.23456789), weights = w),
  missing_rows = glmer(cbind(k, n - k) ~ x + (1 | g), gaps, binomial, na.action = na.exclude),
  missing_group = lmer(normal ~ x + (1 | g), gaps, REML = FALSE, na.action = na.exclude, weights = w),
  no_fixed_effect = glmer(count ~ 0 + (1 | g), d, poisson),
  redundant_column = lmer(normal ~ x + I(2 * x) + (1 | g), d, REML = FALSE),
  labels = lmer(normal ~ x + (1 | g), named, REML = FALSE),
  sleep = lmer(Reaction ~ Days + (Days || Subject), sleepstudy, REML = FALSE),
  reml = lmer(normal ~ x + (x | g), d),
  normal_lone_slope = lmer(normal ~ x + (0 + x | g), d, REML = FALSE, offset = z),
  weighted_normal = lmer(normal ~ x + (0 + x + z | g), d, REML = FALSE, weights = w),
  normal_singular = lmer(
    normal ~ x + (x | g), d, REML = FALSE, start = c(2, -1, 0), control = lmerControl(optimizer = NULL)
  ),
  sd_zero = held(count ~ x + (1 | g), poisson, 0),
  both_sds_zero = held(count ~ x + (x | g), poisson, c(0, 0, 0)),
  intercept_sd_zero = held(count ~ x + (x | g), poisson, c(0, 0.3, 0.4)),
  slope_sd_zero = held(count ~ x + (x | g), poisson, c(0.8, 0, 0)),
  correlation_minus_one = held(cbind(k, n - k) ~ x + (x | g), binomial, c(0.9, -0.35, 0)),
  correlation_one = held(count ~ x + (0 + x + z | g), poisson, c(0.3, 0.7, 0)),
  nearly_singular = held(count ~ x + (x | g), poisson, c(0.9, -0.35, 1e-9)),
  refused_crossed = lmer(normal ~ x + (1 | g) + (1 | h), d),
  refused_nested = lmer(normal ~ x + (1 | g / f), d),
  refused_three_effects = lmer(normal ~ x + (x + z | g), d),
  refused_family = glmer(exp(normal / 4) ~ x + (1 | g), d, Gamma("log")),
  refused_link = glmer(binary ~ x + (1 | g), d, binomial("cauchit")),
  refused_normal_link = glmer(normal + 20 ~ x + (1 | g), d, gaussian("log")),
  refused_fractions = glmer(k / n ~ x + (1 | g), d, binomial, weights = n + 0.5),
  refused_class = glm(binary ~ x, binomial, d)
)

glmmTMB_fits <- alist(
  tmb_intercept = glmmTMB(binary ~ x + (1 | g), d, binomial),
  tmb_proportions = glmmTMB(k / n ~ x + (1 | g), d, binomial("probit"), weights = n),
  tmb_weighted_counts = glmmTMB(cbind(k, n - k) ~ x + (0 + x | g), empty, binomial("cloglog"), weights = w),
  tmb_weighted_binary = glmmTMB(binary ~ x + (1 | g), d, binomial, weights = w),
  tmb_correlated = glmmTMB(count ~ x + offset(log(exposure)) + (x | g), d, poisson, weights = w),
  tmb_uncorrelated = glmmTMB(count ~ x + (x || g), d, poisson, offset = z / 10),
  tmb_diagonal = glmmTMB(count ~ f + diag(0 + f | g), d, poisson),
  tmb_compound = glmmTMB(normal ~ x + cs(x | g), d),
  tmb_intercept_last = glmmTMB(normal ~ x + (0 + x | g) + (1 | g), d),
  tmb_negative_binomial = glmmTMB(spread ~ x + (1 | g), d, nbinom2, weights = w),
  tmb_weighted_normal = glmmTMB(normal ~ x + (0 + x + z | g), d, weights = w),
  tmb_missing_group = glmmTMB(normal ~ x + (1 | g), gaps, na.action = na.exclude),
  tmb_sparse = glmmTMB(count ~ x + f + (1 | g), d, poisson, sparseX = c(cond = TRUE), se = FALSE),
  tmb_no_fixed_effect = glmmTMB(count ~ 0 + (1 | g), d, poisson),
  tmb_labels = glmmTMB(normal ~ x + (1 | g), named),
  tmb_reml = glmmTMB(normal ~ x + (x | g), d, REML = TRUE),
  refused_tmb_crossed = glmmTMB(normal ~ x + (1 | g) + (1 | h), d),
  refused_zero_inflation = glmmTMB(count ~ x + (1 | g), d, poisson, ziformula = ~1),
  refused_dispersion = glmmTMB(normal ~ x + (1 | g), d, dispformula = ~f),
  refused_tmb_family = glmmTMB(spread ~ x + (1 | g), d, nbinom1),
  refused_reduced_rank = glmmTMB(count ~ x + rr(0 + f | g, d = 1), d, poisson),
  refused_no_random_term = glmmTMB(count ~ x, d, poisson)
)

expected <- refused <- NULL
fits <- if (package == "lme4") lme4_fits else glmmTMB_fits
for (name in names(fits)) {
  fit <- suppressMessages(suppressWarnings(eval(fits[[name]])))
  path <- paste0(name, ".json")
  if (startsWith(name, "refused")) {
    refused <- rbind(refused, data.frame(name, message = tryCatch(export_fit(fit, path), error = conditionMessage)))
    next
  }
  export_fit(fit, path)
  modes <- if (package == "lme4") ranef(fit, condVar = FALSE)[[1]] else ranef(fit, condVar = FALSE)$cond[[1]]
  for (term in names(modes)) {
    expected <- rbind(expected, data.frame(name, term, mode = modes[[term]], log_likelihood = c(logLik(fit))))
  }
}
write.csv(expected, "expected.csv", row.names = FALSE)
write.csv(refused, "refused.csv", row.names = FALSE)
