"""The news-transcript model."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, Bool, Float, Int

from stickzoo.inference import Prior

from .base.stories import StoryModel
from .components.fixed import Fixed
from .distributions.simplexes import LogDirichlet, PolyaUrns
from .distributions.walks import MaskedStories, NewStories, Walk
from .dos import DoS
from .priors.counts import Counts
from .priors.seeds import SeedWords
from .priors.weights import DP, PitmanYor
from .programs.given import changes, dirichlet
from .programs.stories import GivenStories, first_sentences

Flags = Bool[Array, " sentence"]
Numbers = Int[Array, " sentence"]


@dataclass(frozen=True, eq=False, repr=False)
class News(StoryModel):
    """Cut transcripts into categories that come in a fixed order, each a run of stories (Mitra, 2015).

    A bulletin, for example, may pass through politics, business and sport, with a few stories in each. See
    docs/models/news.md. With `background`, `base[c]` and `phi` for the word distributions of the whole corpus, of
    category c and of one story, the generative story is::

        background ~ Dirichlet(1)
        base[c] ~ Dirichlet(category_concentration x background)
        lengths of a transcript's categories ~ DirichletMultinomial(share_concentration)
        length of a story - 1 ~ NegativeBinomial(mean story_length - 1, length_shape)
        phi of a story in category c ~ Dirichlet(story_concentration x base[c])
        words of a story ~ phi

    By default every story is new. With `recurring`, each category has `max_clusters` stories with stick-breaking
    `weights`, and no transcript tells the same one twice. Unlike in the paper, stories change only between sentences,
    the categories' word distributions share a background, a category may be skipped, and the hyperparameters are
    learnt.

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        categories: The number of categories, or their names in order. By default there is one.
        recurring: Whether the same story may appear in several transcripts.
        stories: The number of stories, if it is known: one number for all transcripts, a list with one for each, or a
            dict by transcript.
        story_length: The mean number of sentences in a story. By default log-normal, with median 10.
        length_shape: A larger value makes the stories' lengths more alike. By default log-normal, with median 3.
        stickiness: The probability that a story continues for another sentence. It makes the lengths geometric, as in
            the paper, and replaces `story_length` and `length_shape`.
        story_concentration: How closely a story's words follow its category's. By default log-normal, with median 200.
        category_concentration: How closely a category's words follow the background. By default log-normal, with median
            3,000.
        share_concentration: How steady each category's share of a transcript is. By default log-normal, with median 3.
        weights: The prior on the weights of recurring stories: `DP`, the default, or `PitmanYor`. By default the
            concentration is log-normal, with median 50.
        components: `Fixed` topics to use as the stories, for `method="em"`.
        max_clusters: The largest number of recurring stories in each category. By default it is chosen during warm-up.
        max_length: The largest number of sentences in a story. By default it is chosen during warm-up.
        subtopics: Whether to give each transcript an overall subject, divide its stories into passages, and learn the
            words that open a story. That suits speech and prose. If there is one category, this is by default chosen
            during warm-up.
        passage_concentration, passage_stickiness: With `subtopics`, how closely a passage's words follow its story's,
            and the probability that a passage continues. By default both are learnt.
        seeds, seed_strength: Seed words for each category, which its word distribution then favours, and their
            strength, as in `Categorical`.

    Example:
        >>> import stickzoo as sz
        >>> fit = sz.News(["politics", "business", "sport"]).fit(sz.example())
        >>> fit.segments()["category"].unique().tolist()
        ['politics', 'business', 'sport']
    """

    categories: int | Sequence[str] = 1
    _: KW_ONLY
    recurring: bool = False
    stories: Counts | None = None
    story_length: Prior | None = None
    length_shape: Prior | None = None
    stickiness: Prior | None = None
    story_concentration: Prior | None = None
    category_concentration: Prior | None = None
    share_concentration: Prior | None = None
    weights: DP | PitmanYor | None = None
    components: Fixed | None = None
    max_clusters: int | None = None
    max_length: int | None = None
    subtopics: bool | None = None
    passage_concentration: Prior | None = None
    passage_stickiness: Prior | None = None
    seeds: SeedWords | None = None
    seed_strength: float | None = None

    @cached_property
    def dos(self) -> DoS:
        """The Degree-of-Sharing string, which depends on `recurring`. See docs/dos.md.

        When every story is new, each transcript has stories of its own.
        """
        return DoS("C-C-F;C-F-NP-S;G-P-S;N" if self.recurring else "C-C-G;C-G-NP-S;G-P-S;N")

    def _program(self, given: GivenStories) -> None:
        text = given.text

        # What each category talks about, or with sub-topics each transcript.
        log_background = dirichlet("log_background", jnp.ones(()), len(text.vocabulary))
        pseudo = given.hyper("category_concentration") * jnp.exp(log_background) + given.seeds
        bases = len(text.lengths) if self.subtopics else given.categories
        log_base = numpyro.sample(
            "log_base", LogDirichlet(jnp.broadcast_to(pseudo, (bases, len(text.vocabulary)))).to_event(1)
        )

        # Each transcript passes through the categories in order.
        lengths = jnp.asarray(text.lengths)[:, None]
        if given.categories > 1:
            shares = dist.DirichletMultinomial(given.hyper("share_concentration", given.categories), text.lengths)
            lengths = numpyro.sample("category_lengths", shares.to_event(1))
        changepoints = jnp.cumsum(lengths, 1)[text.transcript]
        category = numpyro.deterministic("category", (text.position[:, None] >= changepoints).sum(1))

        # Each category's segment is a run of stories.
        opens_segment = (text.position == 0) | changes(category)
        tell = _recurring_stories if self.recurring else _new_stories
        boundary, story = tell(given, category, opens_segment)
        given.observe_counts(boundary)
        given.observe_signals(boundary)

        # A story's words come from a distribution around its category's base, which is summed out.
        if self.subtopics:
            words = _passages(given, log_base, boundary)
        else:
            words = PolyaUrns(
                given.hyper("story_concentration"), log_base, category[text.sentence], story[text.sentence]
            )
        numpyro.sample("words", words, obs=text.words if given.observed else None)


def _new_stories(given: GivenStories, category: Numbers, opens_segment: Flags) -> tuple[Flags, Numbers]:
    """No story is told again, so only their boundaries are drawn."""
    boundary = numpyro.sample("boundary", Walk(NewStories(given.story_lengths(), opens_segment))) > 0
    return boundary, jnp.cumsum(boundary)


def _recurring_stories(given: GivenStories, category: Numbers, opens_segment: Flags) -> tuple[Flags, Numbers]:
    """Each category has weights over its stories, and a transcript draws from those still untold: the B mask."""
    ending = given.story_lengths()
    log_weights = given.story_weights()
    story = numpyro.sample("story", Walk(MaskedStories(ending, opens_segment, category, log_weights)))
    boundary = numpyro.deterministic("boundary", opens_segment | changes(story))
    return boundary, category * log_weights.shape[1] + story


def _passages(given: GivenStories, log_subject: Float[Array, "transcript word"], boundary: Flags) -> PolyaUrns:
    """A story lies around its transcript's subject, and is a run of passages that lie around it.

    Every sentence has a word distribution, and a story uses that of its first.
    """
    text = given.text
    around = jnp.maximum(given.hyper("story_concentration") * jnp.exp(log_subject), 1e-30)[text.transcript]
    log_story = numpyro.sample("log_story", LogDirichlet(around).to_event(1))
    passage = jnp.cumsum(numpyro.sample("passage", Walk(NewStories(given.passage_lengths(), boundary))))
    first = first_sentences(boundary)
    return PolyaUrns(given.hyper("passage_concentration"), log_story, first[text.sentence], passage[text.sentence])
