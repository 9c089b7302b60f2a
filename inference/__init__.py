"""Arrays in, arrays out. These names, and each engine's, serve the other rooms. None is public."""

from .driver.checkpoint import Checkpoint
from .driver.compiling import compiled, make_room
from .driver.draws import Arrays, Draws, as_one_draw
from .driver.driver import Driver
from .driver.errors import Refused
from .driver.memory import check_memory
from .driver.mesh import Mesh
from .driver.progress import Report, progress_bar
from .driver.runner import Runner
from .families.categories import CategoryFamily, Chances
from .families.custom import CustomFamily, Unconstrained
from .families.diagonal import Diagonal, Normals
from .families.family import Family, own_name
from .families.gaussian import Readings, Regression, Regressions
from .families.mixtures import Mixtures, parts_of
from .families.negative_binomial import NegativeBinomialFamily, NegativeBinomials
from .families.nonconjugate import Nonconjugate
from .families.poisson import Counts, PoissonFamily, Rates
from .families.product import Factored, Product, prefixed, within
from .families.student_t import StudentFamily, StudentTs
from .families.words import CONCENTRATION, NEGLIGIBLE, Seeds, Tokens, TopicFamily, Topics
from .primitives import draws, sticks, uniform
from .primitives.evidence import Evidence
from .primitives.keys import key_of
from .primitives.scalars import Prior, starting_value
from .primitives.spans.corpus import Cues, Vectors
from .primitives.spans.lengths import presses_on
from .primitives.special import LOG_ZERO

__all__ = [
    "CONCENTRATION",
    "LOG_ZERO",
    "NEGLIGIBLE",
    "Arrays",
    "CategoryFamily",
    "Chances",
    "Checkpoint",
    "Counts",
    "Cues",
    "CustomFamily",
    "Diagonal",
    "Draws",
    "Driver",
    "Evidence",
    "Factored",
    "Family",
    "Mesh",
    "Mixtures",
    "NegativeBinomialFamily",
    "NegativeBinomials",
    "Nonconjugate",
    "Normals",
    "PoissonFamily",
    "Prior",
    "Product",
    "Rates",
    "Readings",
    "Refused",
    "Regression",
    "Regressions",
    "Report",
    "Runner",
    "Seeds",
    "StudentFamily",
    "StudentTs",
    "Tokens",
    "TopicFamily",
    "Topics",
    "Unconstrained",
    "Vectors",
    "as_one_draw",
    "check_memory",
    "compiled",
    "draws",
    "key_of",
    "make_room",
    "own_name",
    "parts_of",
    "prefixed",
    "presses_on",
    "progress_bar",
    "starting_value",
    "sticks",
    "uniform",
    "within",
]
