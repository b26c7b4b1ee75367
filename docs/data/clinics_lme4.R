# Writes clinics_lme4.csv: lme4's own random effects for the fit in clinics.R.
source("clinics.R")
write.csv(as.data.frame(ranef(fit)), "clinics_lme4.csv", row.names = FALSE)
