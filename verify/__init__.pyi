# isort: off
# For a user's own integrals and roots.
from .calculus import Enclosure as Enclosure, integral as integral, roots as roots
from .errors import Divergent as Divergent, IllPosed as IllPosed, NoDistribution as NoDistribution
from .errors import OutOfTime as OutOfTime, Undecided as Undecided, Unsupported as Unsupported
from .errors import VerifyError as VerifyError
from .problem.symbolic import Phi as Phi, Phi_inv as Phi_inv, asin as asin, atan as atan, cos as cos, digamma as digamma
from .problem.symbolic import exp as exp, expit as expit, gamma as gamma, log as log, logit as logit
from .problem.symbolic import maximum as maximum, minimum as minimum, phi as phi, pi as pi, sin as sin, sqrt as sqrt
from .problem.symbolic import tan as tan

# To state a model.
from .algebra.expr import Expr as Expr, Extreme as Extreme, Number as Number, Variable as Variable, as_expr as as_expr
from .probability.definition import Definition as Definition, Partial as Partial, Plate as Plate
from .probability.definition import Requirement as Requirement, Sample as Sample
from .probability.distribution import Atom as Atom, Distribution as Distribution, Formulas as Formulas, Piece as Piece
from .probability.gaussian.sufficient import condensed as condensed
from .probability.plates import rows_to_judge as rows_to_judge
from .probability.masses import whole_ends as whole_ends
from .probability.truncation import truncated as truncated
from .probability.support import Support as Support
from .problem.densities import user_density as user_density, user_masses as user_masses
from .problem.operations import apply as apply

# To put questions to it.
from .analysis.limits import change as change
from .algebra.memory import SharedWork as SharedWork
from .attempts import settle as settle
from .factors.slots import NotPlanned as NotPlanned
from .planning.planner import Planner as Planner
from .planning.problem import Instance as Instance, Problem as Problem
from .probability.measure import series as series
from .probability.methods import Methods as Methods
from .probability.posterior import Posterior as Posterior
from .problem.answers import Answer as Answer
from .problem.questions import answer as answer

# For the groups of a mixed model.
from .factors.kernels import Kernel as Kernel
from .groups.counts import count_family as count_family
from .groups.covariance import Covariance as Covariance
from .groups.families import CountFamily as CountFamily, Gaussian as Gaussian, Observation as Observation
from .groups.hermite import hermite_rule as hermite_rule
from .groups.maximum import MarginalLikelihood as MarginalLikelihood
from .groups.summary import enclose_group as enclose_group
from .groups.values import Extras as Extras

# To read the answers.
from .algebra.values import ball as ball, sign as sign
from .analysis.segments import show as show
from .precision import bits_for as bits_for, check_time as check_time, packed as packed, time_limit as time_limit
from .precision import working_precision as working_precision
from .problem.enclosures import Enclosed as Enclosed, Tree as Tree, enclosed as enclosed, flattened as flattened
from .problem.enclosures import mapped as mapped
from .problem.sketch import Sketch as Sketch
from .proof import Proof as Proof, Theorem as Theorem, is_proven as is_proven, methods as methods
from .rounding import Rounded as Rounded, fixed as fixed, to_digits as to_digits, to_places as to_places
from .rounding import with_point as with_point
