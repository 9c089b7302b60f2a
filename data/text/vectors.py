"""Sentence embeddings, from the optional extra."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from jaxtyping import Float

from ..errors import InputError

_ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def default_model(language: str | None) -> str:
    return _ENGLISH_MODEL if language == "en" else _MULTILINGUAL_MODEL


def embedded(texts: Sequence[str], model: str, device: str | None = None) -> Float[np.ndarray, "text value"]:
    """`model` is a name on the Hugging Face hub, which is downloaded once, or a folder."""
    if device is not None and str(device).lower() not in ("cpu", "gpu"):
        raise InputError(f"the device is cpu or gpu, not {device!r}")
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise InputError("sentence vectors need an extra: pip install 'stickzoo[vectors]'") from error
    placement = {} if device is None else {"device": _torch_device(device.lower())}
    try:
        encoder = _loaded(SentenceTransformer, model, **placement)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the embedding model {model!r}: {str(error).splitlines()[0]}") from error
    return np.asarray(encoder.encode(list(texts), normalize_embeddings=True, show_progress_bar=False), np.float32)


@lru_cache(maxsize=1)
def _loaded(load: Callable[..., Any], model: str, **placement: str) -> Any:
    """An archive is embedded a few transcripts at a time, and loading takes longer than those."""
    return load(model, **placement)


def _torch_device(device: str) -> str:
    if device == "cpu":
        return "cpu"
    import torch

    if not torch.cuda.is_available():
        raise InputError("PyTorch finds no GPU for the sentence vectors; install its CUDA build, or name no device")
    return "cuda"
