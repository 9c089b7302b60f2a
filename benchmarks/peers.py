"""Other ways to cut the same sentences. Each is a command, so that its time and memory compare with ours.

python benchmarks/peers.py minilm|texttiling SENTENCES.csv OUT.csv
"""

import sys

import numpy as np
import pandas as pd

# MiniLM's cuts depend on a penalty. The command uses the first, and embeddings are kept so that all can be scored.
PENALTIES = (1.5, 1.0, 1.1, 1.2, 1.3, 1.4, 1.6, 1.8, 2.0, 2.5, 3.0)


def embed(sentences: pd.DataFrame) -> np.ndarray:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    return model.encode(sentences["text"].tolist(), normalize_embeddings=True)


def cut_vectors(sentences: pd.DataFrame, vectors: np.ndarray, penalty: float) -> np.ndarray:
    import ruptures

    story = np.zeros(len(sentences), dtype=int)
    for rows in sentences.groupby("transcript").indices.values():
        ends = ruptures.KernelCPD(kernel="linear", min_size=2).fit(vectors[rows].astype(float)).predict(pen=penalty)
        story[rows] = np.searchsorted(ends, np.arange(len(rows)), side="right")
    return story


def texttiling(sentences: pd.DataFrame) -> np.ndarray:
    """NLTK's defaults. It cuts only between paragraphs, so each sentence is made one."""
    from nltk.tokenize import TextTilingTokenizer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    story = np.zeros(len(sentences), dtype=int)
    for rows in sentences.groupby("transcript").indices.values():
        texts = sentences["text"].iloc[rows]
        tiles = TextTilingTokenizer(stopwords=ENGLISH_STOP_WORDS).tokenize("\n\n".join(texts))
        middles = np.cumsum(texts.str.len() + 2) - texts.str.len() / 2
        story[rows] = np.searchsorted(np.cumsum([len(tile) for tile in tiles]), middles)
    return story


if __name__ == "__main__":
    method, source, target = sys.argv[1:]
    table = pd.read_csv(source, keep_default_na=False)
    if method == "minilm":
        np.save(f"{target}.npy", embedded := embed(table))
        table["story"] = cut_vectors(table, embedded, PENALTIES[0])
    else:
        table["story"] = texttiling(table)
    table.to_csv(target, index=False)
