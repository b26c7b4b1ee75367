"""Rigorous integration, summation and root isolation in ball arithmetic. It knows nothing of `derive`.

This module is the only door: nothing outside the package imports any other.
"""

# ruff: noqa: F401
# mypy: implicit-reexport

# isort: off
# For a user's own integrals and roots.
from verify.calculus import Enclosure, integral, roots
from verify.errors import Divergent, IllPosed, NoDistribution, OutOfTime, Undecided, Unsupported, VerifyError
from verify.problem.symbolic import Phi, Phi_inv, asin, atan, cos, digamma, exp, expit, gamma, log, logit
from verify.problem.symbolic import maximum, minimum, phi, pi, sin, sqrt, tan

# To state a model.
from verify.algebra.expr import Expr, Extreme, Number, Variable, as_expr
from verify.probability.definition import Definition, Partial, Plate, Requirement, Sample
from verify.probability.distribution import Atom, Distribution, Formulas, Piece
from verify.probability.support import Support
from verify.problem.densities import user_density
from verify.problem.operations import apply

# To put questions to it.
from verify.analysis.patches import SharedWork
from verify.attempts import settle
from verify.factors.slots import NotPlanned
from verify.planning.planner import Planner
from verify.planning.problem import Instance, Problem
from verify.probability.measure import Methods
from verify.probability.model import Posterior
from verify.problem.questions import Answer, answer

# For the groups of a mixed model.
from verify.factors.kernels import Kernel
from verify.groups.covariance import Covariance
from verify.groups.families import CountFamily, Gaussian, Observation, response_family
from verify.groups.hermite import hermite_rule
from verify.groups.maximum import MarginalLikelihood
from verify.groups.summary import enclose_group
from verify.groups.values import Extras

# To read the answers.
from verify.algebra.values import ball, sign
from verify.analysis.segments import show
from verify.precision import bits_for, check_time, packed, time_limit, working_precision
from verify.problem.enclosures import Enclosed, Tree, enclosed, flattened, mapped
from verify.problem.sketch import Sketch
from verify.proof import Proof, Theorem, is_proven, methods
from verify.rounding import Rounded, fixed, to_digits, to_places, with_point
