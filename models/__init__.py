"""Models, their priors, and the fit that they return. Users import these names from `stickzoo`."""

from .chapters import Chapters
from .components.categories import Bernoulli
from .components.counts import NegativeBinomial, Poisson
from .components.custom import Custom
from .components.fixed import Fixed
from .components.gaussian import Autoregressive, Gaussian, NonconjugateGaussian
from .components.gaussians import Gaussians
from .components.mixed import Mixed
from .components.regression import Regression
from .components.student_t import StudentT
from .components.words import Categorical, Multinomial
from .distributions.sequences import Markov
from .dos import DoS
from .dpmm import DPMM
from .general import General, from_dos
from .gmm import GMM
from .hdp import HDP
from .hdphmm import HDPHMM
from .ladp import LaDP
from .lda import LDA
from .mlchdp import MLCHDP
from .mm import MM
from .ndp import NDP
from .news import News
from .plsa import PLSA
from .priors.constraints import Constraints
from .priors.weights import DP, Dirichlet, PitmanYor
from .registry import MODELS, NAMEABLE, NAMEABLE_FAMILIES, VALUES, called, catalogue, kind_of, load
from .results.fit import Fit
from .results.score import Score
from .results.simulation import Simulation
from .results.summary import Summary
from .show import Show
from .stm import STM
from .tasks.comparing import Comparison, compare
from .tasks.evaluating import evaluate
from .tasks.geweke import geweke
from .tasks.segmenting import labelled, segmented
from .tmm import TMM
from .tsm import TSM

__all__ = [
    "DP",
    "DPMM",
    "GMM",
    "HDP",
    "HDPHMM",
    "LDA",
    "MLCHDP",
    "MM",
    "MODELS",
    "NAMEABLE",
    "NAMEABLE_FAMILIES",
    "NDP",
    "PLSA",
    "STM",
    "TMM",
    "TSM",
    "VALUES",
    "Autoregressive",
    "Bernoulli",
    "Categorical",
    "Chapters",
    "Comparison",
    "Constraints",
    "Custom",
    "Dirichlet",
    "DoS",
    "Fit",
    "Fixed",
    "Gaussian",
    "Gaussians",
    "General",
    "LaDP",
    "Markov",
    "Mixed",
    "Multinomial",
    "NegativeBinomial",
    "News",
    "NonconjugateGaussian",
    "PitmanYor",
    "Poisson",
    "Regression",
    "Score",
    "Show",
    "Simulation",
    "StudentT",
    "Summary",
    "called",
    "catalogue",
    "compare",
    "evaluate",
    "from_dos",
    "geweke",
    "kind_of",
    "labelled",
    "load",
    "segmented",
]
