"""Arrays in, arrays out: draws, kernels and the runner. These names serve the other rooms, and are not public."""

from .lanes import bucket
from .news.corpus import Corpus, Grains, lay_out, on_device
from .news.fresh import FreshStories
from .news.gibgs import GIBGS, TopicHyper, TopicState
from .news.heldout import Learnt, NewTranscript
from .news.recurring import RecurringStories
from .news.state import Hyper, State
from .news.windows import Told
from .runner import CHUNK, Report, Run, Runner, progress_bar
from .scalars import Prior, starting_value
from .special import NEVER

__all__ = [
    "CHUNK",
    "GIBGS",
    "NEVER",
    "Corpus",
    "FreshStories",
    "Grains",
    "Hyper",
    "Learnt",
    "NewTranscript",
    "Prior",
    "RecurringStories",
    "Report",
    "Run",
    "Runner",
    "State",
    "Told",
    "TopicHyper",
    "TopicState",
    "bucket",
    "lay_out",
    "on_device",
    "progress_bar",
    "starting_value",
]
