"""An exported fit's own modes, held against ours. They differ if the file describes another model."""

import math

import numpy as np

from derive.errors import InputError
from derive.groups.fast.doubles import PROMISED
from derive.groups.fitted import FittedModel
from derive.groups.result import GroupPredictions

# An optimiser stops where the density is nearly flat, so its error is measured in the effect's posterior sds.
_SDS_APART = 0.01
# lme4 stops when a step changes the whole deviance by 1e-7 of itself. Where the link is not canonical its steps shrink
# slowly, so a few times that much may be left, all in one group. A mode that is d sds off adds d² to the deviance.
_DEVIANCE_LEFT = 2e-6
_CANONICAL = {("binomial", "logit"), ("poisson", "log"), ("gaussian", "identity")}


def require_same_modes(fitted: FittedModel, ours: GroupPredictions) -> None:
    """`ours` is in doubles. A group that it could not establish is passed over."""
    if (theirs := fitted.exported_modes) is None:
        return
    request = fitted.request
    modes, sds = (np.array([ours[prefix + name] for prefix in request.prefixes]) for name in ("mode", "sd"))
    package, sds_apart = request.provenance["package"], _SDS_APART
    if package == "lme4" and (request.family_name, request.link) not in _CANONICAL:
        sds_apart += math.sqrt(_DEVIANCE_LEFT * 2 * np.nansum(np.abs(ours["log_evidence"])))
    allowed = sds_apart * sds + 2 * PROMISED * np.maximum(1, np.abs(modes))
    excess = np.nan_to_num(np.abs(theirs - modes) / allowed)
    if excess.max() <= 1:
        return
    effect, group = map(int, np.unravel_index(excess.argmax(), excess.shape))
    count = int((excess > 1).any(axis=0).sum())
    raise InputError(
        f"{fitted.rows.table.origin}: {package}'s modes are not those of the model in this file. In {count:,} of "
        f"{len(fitted.rows):,} groups they are more than {sds_apart:.2g} posterior sds from ours. At worst, "
        f"{request.effects[effect]} of group {fitted.rows.labels[group]!r} is {theirs[effect, group]:.6g}, "
        f"and ours is {modes[effect, group]:.6g}",
        mend="The fit may not have converged, or may have a part that was not exported; or the file was edited. "
        "`derive grade --groups` on the file scores each mode.",
    )
