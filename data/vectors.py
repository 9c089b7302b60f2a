"""Sentence embeddings, from the optional extra."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from .errors import InputError

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def embedded(texts: Sequence[str], model: str) -> Float[np.ndarray, "text value"]:
    """`model` is a name on the Hugging Face hub, which is downloaded once, or a folder."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise InputError("sentence vectors need an extra: pip install 'stickzoo[vectors]'") from error
    try:
        encoder = SentenceTransformer(model)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the embedding model {model!r}: {str(error).splitlines()[0]}") from error
    return np.asarray(encoder.encode(list(texts), normalize_embeddings=True, show_progress_bar=False), np.float32)
