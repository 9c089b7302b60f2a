"""English stop words: the closed word classes, and the fillers of speech.

The Stopwords ISO list, which serves the other languages, also drops words such as "computer", "research" and
"world", and in English that costs boundaries.
"""

_DETERMINERS = """
a all an another any both each either enough every few fewer least less many more most much neither no other others own
same several some such that the these this those
"""
_PRONOUNS = """
anybody anyone anything everybody everyone everything he her hers herself him himself his i it its itself me mine my
myself nobody none nothing one ones our ours ourselves she somebody someone something their theirs them themselves they
us we what whatever which whichever who whoever whom whose you your yours yourself yourselves
"""
_PREPOSITIONS = """
about above across after against along amid among amongst around at before behind below beneath beside besides between
beyond by despite down during except for from in inside into like near of off on onto out outside over per since through
throughout till to toward towards under unlike until up upon versus via with within without
"""
_CONJUNCTIONS = """
although and as because but how if nor or so than though unless when whenever where whereas wherever whether while
whilst why yet
"""
_AUXILIARIES = """
am are be became become becomes been being can cannot could did do does doing done get gets getting go goes going gone
got had has have having is may might must ought said say saying says shall should was went were will would
"""
_ADVERBS = """
actually again almost already also always anyway anywhere away else elsewhere even ever everywhere further hence here
however indeed instead just maybe meanwhile moreover never nevertheless not now nowhere often once only otherwise
perhaps quite rather really sometimes somewhere still then there therefore thus together too very well
"""
_CONTRACTIONS = """
ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't let's mustn't needn't shan't shouldn't
wasn't weren't won't wouldn't
"""
_FILLERS = "ah eh er erm gonna gotta hmm huh kinda mhm mm oh ok okay uh uhm um wanna yeah yep yes"
_TITLES = "mr mrs ms"

_WORDS = " ".join(
    (_DETERMINERS, _PRONOUNS, _PREPOSITIONS, _CONJUNCTIONS, _AUXILIARIES, _ADVERBS, _CONTRACTIONS, _FILLERS, _TITLES)
).split()
STOP_WORDS = frozenset(word + ending for word in _WORDS for ending in ("", "'d", "'ll", "'m", "'re", "'s", "'ve"))
