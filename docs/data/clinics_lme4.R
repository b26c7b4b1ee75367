# Writes clinics_lme4.csv, lme4's own random effects for the fit in clinics.R. Exports that fit, and one with a slope.
source("clinics.R")
write.csv(as.data.frame(ranef(fit)), "clinics_lme4.csv", row.names = FALSE)
source("../../derive/groups/export_fit.R")
export_fit(fit, "clinics.json")
export_fit(glmer(recovered ~ dose + (dose | clinic), patients, binomial), "clinics_slope.json")
