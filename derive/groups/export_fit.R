# export_fit(fit, path) writes a mixed model from lme4 or glmmTMB as one JSON file, for `derive groups`.
#
#   source("export_fit.R")
#   export_fit(fit, "fit.json")
#
# It needs base R and the package that made the fit. A model that the file cannot describe is an error, and then
# nothing is written.

export_fit <- local({
  refuse <- function(...) stop("export_fit: ", ..., call. = FALSE)
  listed <- function(names) paste(names, collapse = ", ")
  as_text <- function(code) paste(trimws(deparse(code, width.cutoff = 500)), collapse = " ")

  # ---- What each package stores ----
  # `terms` holds each random term's effects, under the name of its grouping factor. The columns of Z go term by term,
  # and within a term level by level. `cholesky` and `modes` are asked for only if the terms are supported.

  from_lme4 <- function(fit) {
    get <- function(name) lme4::getME(fit, name)
    if (lme4::isNLMM(fit)) refuse("a nonlinear model, from nlmer, is not supported")
    normal <- lme4::isLMM(fit)
    kind <- family_of(fit)
    rows <- list(y = get("y"), trials = 1, weight = fit@resp$weights, offset = get("offset"))
    if (kind$family == "binomial") {
      # lme4 keeps proportions, and multiplies each prior weight by the trials of a cbind() response.
      total <- rows$weight
      if (any(fit@resp$n > 1)) rows$trials <- fit@resp$n
      else if (all(is_whole(total)) || !all(rows$y %in% 0:1)) rows$trials <- total
      rows$weight <- total / ifelse(rows$trials > 0, rows$trials, 1)
      rows$y <- rows$y * rows$trials
    }
    list(
      kind = kind, rows = rows, weights = if (normal) "precision" else "power",
      dispersion = if (kind$family == "negative-binomial") get("glmer.nb.theta") else stats::sigma(fit),
      reml = lme4::isREML(fit), nagq = if (!normal) unname(get("devcomp")$dims["nAGQ"]),
      X = get("X"), estimates = lme4::fixef(fit), vcov = function() stats::vcov(fit),
      Z = get("Z"), terms = get("cnms"), factors = get("flist"),
      cholesky = function(first) as.matrix(get("Lambda")[first, first]) * if (normal) stats::sigma(fit) else 1,
      modes = function() lme4::ranef(fit, condVar = FALSE)[[1]]
    )
  }

  from_glmmTMB <- function(fit) {
    forms <- fit$modelInfo$allForm
    if (as_text(forms$ziformula) != "~0") {
      refuse("zero inflation, ziformula = ", as_text(forms$ziformula), ", is not supported")
    }
    kind <- family_of(fit)
    if (as_text(forms$dispformula) != "~1" && !kind$family %in% c("binomial", "poisson")) {
      refuse("a model for the dispersion, dispformula = ", as_text(forms$dispformula), ", is not supported")
    }
    blocks <- fit$modelInfo$reStruc$condReStruc
    for (at in seq_along(blocks)) {
      structure <- names(blocks[[at]]$blockCode)
      if (!structure %in% c("us", "diag", "homdiag", "cs", "homcs", "ar1", "toep")) {
        refuse("the covariance structure of ", structure, "(", names(blocks)[at], ") is not supported")
      }
    }
    data <- fit$obj$env$data
    random <- fit$modelInfo$reTrms$cond
    estimates <- glmmTMB::fixef(fit)$cond
    estimates <- estimates[!is.na(estimates)]  # a column that was dropped as redundant
    list(
      kind = kind, weights = "power", dispersion = stats::sigma(fit),
      rows = list(
        y = data$yobs, trials = if (kind$family == "binomial") data$size else 1, weight = data$weights,
        offset = data$offset
      ),
      reml = isTRUE(fit$modelInfo$REML), nagq = if (kind$family != "gaussian") 1,
      X = if (length(data$X)) data$X else data$XS, estimates = estimates,
      vcov = function() stats::vcov(fit)$cond[names(estimates), names(estimates)],
      Z = data$Z, terms = random$cnms, factors = random$flist,
      diagonal = any(vapply(blocks, function(block) names(block$blockCode) %in% c("diag", "homdiag"), TRUE)),
      cholesky = function(first) {
        covariances <- glmmTMB::VarCorr(fit)$cond
        sd <- unlist(lapply(covariances, attr, "stddev"))
        if (length(sd) == 1) return(matrix(sd))
        r <- if (length(covariances) == 1 && all(sd > 0)) covariances[[1]][1, 2] / prod(sd) else 0
        r <- max(-1, min(1, r))
        matrix(c(sd[1], r * sd[2], 0, sqrt((1 - r) * (1 + r)) * sd[2]), 2)
      },
      modes = function() glmmTMB::ranef(fit, condVar = FALSE)$cond[[1]]
    )
  }

  # ---- What is supported ----

  family_of <- function(fit) {
    given <- stats::family(fit)
    name <- if (grepl("^Negative Binomial|^nbinom2$", given$family)) "negative-binomial" else given$family
    links <- list(
      binomial = c("logit", "probit", "cloglog"), poisson = "log", "negative-binomial" = "log", gaussian = "identity"
    )
    if (!name %in% names(links)) {
      refuse("the family ", name, " is not supported. These are: ", listed(names(links)))
    }
    if (!given$link %in% links[[name]]) {
      refuse("the link ", given$link, " is not supported for the family ", name, ". These are: ", listed(links[[name]]))
    }
    list(family = name, link = given$link)
  }

  # The random terms of a formula, as they were typed.
  bars_in <- function(code) {
    if (!is.call(code)) return(NULL)
    if (as_text(code[[1]]) %in% c("|", "||")) return(paste0("(", as_text(code), ")"))
    if (as_text(code[[1]]) != "I") unlist(lapply(as.list(code)[-1], bars_in))
  }

  check_terms <- function(terms, formula) {
    typed <- paste(bars_in(formula), collapse = " + ")
    factors <- unique(names(terms))
    effects <- unlist(terms)
    if (!length(effects)) refuse(as_text(formula), " has no random term")
    if (length(factors) > 1) {
      refuse(typed, " has ", length(factors), " grouping factors: ", listed(factors), ". Only one is supported")
    }
    if (length(effects) > 2) {
      refuse(typed, " has ", length(effects), " effects: ", listed(effects), ". At most two are supported")
    }
  }

  is_whole <- function(x) abs(x - round(x)) <= 1e-6 + 1e-14 * abs(x)

  as_counts <- function(x, what, formula) {
    at <- which(!is_whole(x))[1]
    if (!is.na(at)) {
      refuse(
        "the response ", as_text(formula[[2]]), " has ", format(x[at], digits = 10), " ", what, " in row ", at,
        " of those fitted. Without whole counts there is no likelihood"
      )
    }
    round(x)
  }

  # ---- The record ----

  columns_of <- function(matrix) lapply(seq_len(ncol(matrix)), function(j) I(as.vector(matrix[, j])))

  random_part <- function(model) {
    group <- model$factors[[1]]
    sizes <- lengths(model$terms)
    # The columns of Z that belong to each effect. A row has an entry in one of them at most.
    starts <- rep(cumsum(sizes) - sizes, sizes) * nlevels(group) + sequence(sizes)
    strides <- rep(sizes, sizes)
    design <- lapply(seq_along(starts), function(k) {
      own <- seq(starts[k], by = strides[k], length.out = nlevels(group))
      I(as.vector(model$Z %*% as.numeric(seq_len(ncol(model$Z)) %in% own)))
    })
    effects <- make.unique(unlist(model$terms, use.names = FALSE))
    # An intercept comes first. If it was second, it had its own term, and so the Cholesky factor is diagonal.
    order <- if (length(sizes) == 2) order(effects != "(Intercept)") else seq_along(effects)
    cholesky <- model$cholesky(starts)[order, order, drop = FALSE]
    used <- sort(unique(as.integer(group)))
    list(group = match(as.integer(group), used), record = list(
      factor = names(model$terms)[1], effects = I(effects[order]),
      correlated = any(sizes == 2) && !isTRUE(model$diagonal),
      covariance = columns_of(tcrossprod(cholesky)), cholesky = columns_of(t(cholesky)),
      labels = I(levels(group)[used]), modes = columns_of(as.matrix(model$modes())[used, order, drop = FALSE]),
      design = design[order]
    ))
  }

  record_of <- function(fit) {
    package <- if (inherits(fit, "glmmTMB")) "glmmTMB" else if (inherits(fit, "merMod")) "lme4"
    if (is.null(package)) refuse("a fit of class ", class(fit)[1], " is from neither lme4 nor glmmTMB")
    loadNamespace(package)  # the fit may have been read from a file
    model <- if (package == "lme4") from_lme4(fit) else from_glmmTMB(fit)
    formula <- stats::formula(fit)
    check_terms(model$terms, formula)
    family <- model$kind$family
    random <- random_part(model)
    rows <- lapply(model$rows, function(column) rep_len(as.vector(column), length(random$group)))
    if (family != "gaussian") {
      rows$trials <- as_counts(rows$trials, "trials", formula)
      rows$y <- as_counts(rows$y, if (family == "binomial") "successes" else "events", formula)
    }
    if (family != "binomial") rows$trials <- NULL
    X <- as.matrix(model$X)
    estimates <- unname(model$estimates)
    rows$eta <- rows$offset + if (length(estimates)) drop(X %*% estimates) else 0
    list(
      format = "derive-fit", version = 1,
      package = package, package_version = as.character(utils::packageVersion(package)), formula = as_text(formula),
      family = family, link = model$kind$link,
      size = if (family == "negative-binomial") model$dispersion,
      residual_sd = if (family == "gaussian") model$dispersion,
      weights = model$weights, reml = model$reml, nagq = model$nagq, log_likelihood = as.numeric(stats::logLik(fit)),
      fixed = list(
        names = I(as.character(names(model$estimates))), estimates = I(as.numeric(estimates)),
        # A fit without standard errors is still a fit.
        covariance = tryCatch(columns_of(as.matrix(model$vcov())), error = function(error) NULL),
        design = if (length(estimates)) columns_of(X) else list()
      ),
      random = random$record, rows = lapply(c(list(group = random$group), rows), I)
    )
  }

  # ---- JSON, in ASCII alone, so that no locale can change it ----

  json_string <- function(text) {
    if (is.na(text)) text <- "<NA>"  # a level made by addNA()
    if (Encoding(text) == "latin1" || !validUTF8(text)) text <- enc2utf8(text)
    text <- iconv(text, "UTF-8", "UTF-8", sub = "byte")  # a byte that is no character becomes <e9>, as R prints it
    units <- unlist(lapply(utf8ToInt(text), function(code) {
      if (code < 65536) code else c(55296 + (code - 65536) %/% 1024, 56320 + (code - 65536) %% 1024)
    }))
    plain <- units >= 32 & units < 127 & !units %in% utf8ToInt("\"\\")
    characters <- sprintf("\\u%04x", as.integer(units))
    characters[plain] <- intToUtf8(units[plain], multiple = TRUE)
    paste0("\"", paste(characters, collapse = ""), "\"")
  }

  # A list with names is an object. A list without, or a vector in I(), is an array.
  json <- function(value, indent = "") {
    if (is.null(value)) return("null")
    if (is.list(value)) {
      if (!length(value)) return("[]")
      inner <- paste0(indent, " ")
      keys <- if (!is.null(names(value))) paste0("\"", names(value), "\": ")
      items <- paste0(inner, keys, vapply(value, json, "", inner), collapse = ",\n")
      return(paste0(if (is.null(keys)) "[" else "{", "\n", items, "\n", indent, if (is.null(keys)) "]" else "}"))
    }
    items <- if (is.character(value)) vapply(value, json_string, "")
    else if (is.logical(value)) tolower(value)
    else ifelse(is.finite(value), sprintf("%.17g", as.numeric(value)), "null")
    if (inherits(value, "AsIs")) paste0("[", paste(items, collapse = ","), "]") else items
  }

  function(fit, path) {
    text <- json(record_of(fit))
    writeLines(text, path)
    invisible(path)
  }
})
