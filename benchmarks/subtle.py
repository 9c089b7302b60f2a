"""STM beside the HDP, on a planted topic that only a few scattered sentences have.

python benchmarks/subtle.py
"""

import warnings

import numpy as np
from simulated import drawn

import stickzoo as sz

DOCUMENTS, SENTENCES, WORDS = 100, 20, 8  # each within the last
COMMON_TOPICS, VOCABULARY = 5, 300
SENTENCE = np.arange(DOCUMENTS * SENTENCES * WORDS) // WORDS  # of each token
DOCUMENT = SENTENCE // SENTENCES


def planted(share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each token's word and topic. The last topic is the rare one, and fills this share of the sentences."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(VOCABULARY, 0.1), COMMON_TOPICS + 1)
    common = drawn(rng, rng.dirichlet(np.full(COMMON_TOPICS, 0.5), DOCUMENTS), DOCUMENT)
    is_rare = rng.permutation(DOCUMENTS * SENTENCES) < share * DOCUMENTS * SENTENCES
    label = np.where(is_rare[SENTENCE], COMMON_TOPICS, common)
    return drawn(rng, topics, label), label


def best_f1(found: np.ndarray, is_rare: np.ndarray) -> float:
    """Of the label that best matches the rare topic's tokens."""
    return (2 * np.bincount(found, is_rare) / (np.bincount(found) + is_rare.sum())).max()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for share in (0.005, 0.015):
        print(f"{share:.1%} of the sentences; one topic for all scores {2 * share / (1 + share):.2f}")
        for model, groups in ((sz.HDP(), [DOCUMENT]), (sz.STM(), [DOCUMENT, SENTENCE])):
            scores = []
            for seed in range(3):
                words, label = planted(share, seed)
                fit = model.fit(sz.Grouped.from_arrays(words, groups), seed=seed, progress=False)
                scores.append(best_f1(fit.labels()["label"].to_numpy(), label == COMMON_TOPICS))
            print(f"  {type(model).__name__}: {np.round(scores, 2)}", flush=True)
