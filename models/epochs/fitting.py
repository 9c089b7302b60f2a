"""From a stream to the draws that a fit keeps. Epochs are separate problems, so each has its own best restart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import jax
import numpy as np
import pandas as pd

from stickzoo.data import InputError
from stickzoo.inference import (
    CHUNK,
    NEVER,
    AspectEM,
    Aspects,
    Batch,
    Clusters,
    MixtureEM,
    MixtureGibbs,
    Problem,
    Report,
    Runner,
    batch_of,
    distinct,
    seeded_topics,
)

from ..memory import check_memory
from ..priors import whole
from ..results import Arrays, Draws
from .stream import Stream

_WARM = 1e-3  # of the uniform in a start from labels, since under EM a zero stays
_HOPELESS = 50  # steps that a restart would need, at its pace, to catch up with the best
_WORKING_COPIES = 6  # of the parameters, in a step


@dataclass(frozen=True, eq=False)
class Fitting:
    stream: Stream
    clusters: int
    alpha: float
    smoothing: float
    aspects: bool  # PLSA, rather than a mixture
    seed: int
    report: Report
    first: int = 0  # the epochs before this are left out

    def em(self, *, restarts: int | None = None, steps: int = 500, tol: float = 1e-5, init: Any = None) -> Draws:
        """Step until no restart that is in the running, in any epoch, gains more than the fraction `tol` a step."""
        restarts = (8 if init is None else 1) if restarts is None else whole("restarts", restarts, 1)
        batch, steps, count = batch_of(self._distinct), whole("steps", steps, 1), len(self._distinct)
        cells = len(batch.owner) + self.aspects * batch.chunks.problem.size
        check_memory(
            4 * self.clusters * (_WORKING_COPIES * cells * restarts + 4 * count * len(self.stream.vocabulary)),
            "epochs x clusters x features",
            "restarts or clusters",
        )
        states: list[Any] = self._starts(batch, restarts, init)
        if self.aspects:
            even: Any = np.full((*batch.chunks.problem.shape, *states[0].log_weights.shape[1:]), 1 / self.clusters)
            states = [Aspects(own, even) for own in states]
        runner = Runner(AspectEM() if self.aspects else MixtureEM(), jax.device_put(batch), self.smoothing, self.seed)  # type: ignore[arg-type]
        states, chunks = jax.device_put(states), list[Arrays]()
        self.report("EM", 0, steps)
        for done in range(0, steps, CHUNK):
            run = runner.run(states, done, min(CHUNK, steps - done), "")
            states = run.states
            chunks.append({name: np.concatenate(x[:, :, :count], -1).astype(float) for name, x in run.traces.items()})
            self.report("EM", min(done + CHUNK, steps), steps)
            objective = chunks[-1]["objective"]  # step x epoch x restart
            pace, behind = np.ptp(objective[-3:], axis=0) / 2, np.max(objective[-1], 1, keepdims=True) - objective[-1]
            if np.all((pace < tol * (1 + np.abs(objective[-1]))) | (_HOPELESS * pace < behind)):
                break
        best = np.arange(count), objective[-1].argmax(1)
        traces = {name: np.concatenate([chunk[name][:, *best] for chunk in chunks]) for name in chunks[0]}
        found = jax.tree.map(lambda *x: np.concatenate(x, 1), *(x.clusters if self.aspects else x for x in states))
        arrays = self._arrays(batch, found, best[1]) | {f"epoch_{name}": x[-1] for name, x in traces.items()}
        summed = {name: x.sum(1)[None] for name, x in traces.items()}
        return Draws(
            "em", self.seed, len(traces["objective"]), 1, summed, {}, {k: x[None, None] for k, x in arrays.items()}, {}
        )

    def gibbs(
        self,
        *,
        chains: int = 2,
        warmup: int = 200,
        draws: int = 200,
        keep: int = 20,
        restarts: int | None = None,
        init: Any = None,
    ) -> Draws:
        """Each chain starts from an EM fit of its own."""
        chains, draws, keep, warmup = (
            whole("chains", chains, 1),
            whole("draws", draws, 1),
            whole("keep", keep, 1),
            whole("warmup", warmup, 0),
        )
        table = len(self.stream.epochs) * self.clusters * len(self.stream.vocabulary)
        check_memory(
            4 * table * chains * (2 * min(keep, draws) + _WORKING_COPIES),
            "epochs x clusters x features",
            "keep, chains or clusters",
        )
        starts = (
            replace(self, seed=(self.seed + c) % 2**32).em(restarts=restarts, init=init).thinned for c in range(chains)
        )
        states = [self._state({name: x[0, 0] for name, x in start.items()}) for start in starts]
        return self._draw(states, 0, warmup, draws, keep)

    def resume(self, earlier: Draws, more: int) -> Draws:
        states = [self._state({name: x[c] for name, x in earlier.state.items()}) for c in range(earlier.shape[0])]
        return self._draw(states, earlier.sweeps, 0, more, earlier.keep)

    def extend(self, earlier: Draws, **options: Any) -> Draws:
        """Refit from `first` on. The epochs before give a new feature what they give any that they lack."""
        later, kept = self.em(**options), {name: x[:, :, : self.first] for name, x in earlier.thinned.items()}
        topics, new = kept["log_topics"], len(self.stream.vocabulary) - kept["log_topics"].shape[-1]
        widened = np.concatenate([topics, np.repeat(kept["log_unseen"][..., None], new, -1)], -1)
        shift = np.log1p(new * np.exp(kept["log_unseen"]))
        kept |= {"log_topics": widened - shift[..., None], "log_unseen": kept["log_unseen"] - shift}
        return replace(
            later,
            traces={name: x + kept[f"epoch_{name}"].sum() for name, x in later.traces.items()},
            thinned={name: np.concatenate([kept[name], x], 2) for name, x in later.thinned.items()},
        )

    def _problems(self, rows: Sequence[Problem]) -> list[Problem]:
        """Each epoch's own instances, and the next one's with their counts times alpha."""
        from scipy.sparse import vstack

        if not self.alpha:
            return list(rows)
        pairs = pairwise(rows)
        both = (
            Problem(vstack([a.counts, self.alpha * b.counts], "csr"), np.append(a.copies, b.copies)) for a, b in pairs
        )
        return [*both, rows[-1]]

    @cached_property
    def _distinct(self) -> list[Problem]:
        return self._problems([distinct(self.stream.counts[own])[0] for own in self.stream.members[self.first :]])

    @cached_property
    def _every(self) -> Batch:
        rows = [Problem(self.stream.counts[own], np.ones(len(own))) for own in self.stream.members]
        return batch_of(self._problems(rows), every_feature=True)

    @cached_property
    def _sampler(self) -> Runner:
        return Runner(MixtureGibbs(), jax.device_put(self._every), self.smoothing, self.seed, self.report)  # type: ignore[arg-type]

    def _draw(self, states: list[Clusters], done: int, warmup: int, draws: int, keep: int) -> Draws:
        def kept(state: Clusters) -> Arrays:
            arrays = self._arrays(self._every, jax.device_get(state), np.zeros(len(self.stream.epochs), int))
            return {name: arrays[name] for name in ("log_weights", "log_topics")}

        run = self._sampler.sample(states, done, warmup, draws, keep, kept)
        last = {name: x[:, -1] for name, x in run.thinned.items()}
        return Draws.of_gibbs(run, self.seed, done + warmup, draws, keep, state=last)

    def _starts(self, batch: Batch, restarts: int, init: Any) -> list[Clusters]:
        """In two halves where that can be, which run side by side."""
        shape = (len(batch.slotless), restarts, self.clusters)
        if init is not None:
            own = self._state(self._given(init), batch)
            start = jax.tree.map(lambda x: np.repeat(np.asarray(x), restarts, 1), own)
        else:
            rngs = (np.random.default_rng([self.seed, self.first + t]) for t in range(len(self._distinct)))
            topics = np.concatenate(
                [seeded_topics(rng, x, restarts, self.clusters) for rng, x in zip(rngs, self._distinct, strict=True)]
            )
            # The features that an epoch lacks get a little mass, which keeps the first objective finite.
            start = (
                np.full(shape, -np.log(self.clusters)),
                _padded(np.log(topics), len(batch.owner)),
                np.full(shape, -50.0),
            )
        return [Clusters(*parts) for parts in zip(*(np.split(x, 2 - restarts % 2, 1) for x in start), strict=True)]

    def _given(self, init: Any) -> Arrays:
        """From `weights` and `topics`, or from one label for each row."""
        stream, shape = self.stream, (len(self.stream.epochs), self.clusters, len(self.stream.vocabulary))
        if isinstance(init, Mapping):
            weights, topics = (_numbers(init.get(name)) for name in ("weights", "topics"))
            if not all(
                x.size == np.prod(own) and (x >= 0).all() and np.allclose(x.sum(-1), 1, atol=1e-3)
                for x, own in ((weights, shape[:2]), (topics, shape))
            ):
                raise InputError(
                    f"init needs weights of shape {shape[:2]} and topics of shape {shape}, whose rows sum to 1"
                )
        else:
            view = stream.view
            if np.shape(init) != (order := view.input_order(view.row_level)).shape or pd.isna(np.asarray(init)).any():
                raise InputError(
                    f"init takes a fit, a dict of weights and topics, or one label for each of the {len(order):,} rows"
                )
            labels = view.averaged(np.asarray(init)[np.argsort(order)], view.row_level, 0)[
                view.first_items(view.levels[0])
            ]
            weights, topics = np.zeros(shape[:2]), np.zeros(shape)
            for t, own in enumerate(stream.members):
                if (codes := pd.factorize(labels[own], sort=True)[0]).max() >= self.clusters:
                    raise InputError(
                        f"init has {codes.max() + 1} labels in one epoch, but the model has {self.clusters} clusters"
                    )
                members = np.eye(self.clusters)[codes]
                weights[t], topics[t] = members.sum(0), members.T @ stream.counts[own]
            weights, topics = (
                x / np.maximum(x.sum(-1, keepdims=True), 1) + _WARM / x.shape[-1] for x in (weights, topics)
            )
        with np.errstate(divide="ignore"):
            logs = (
                np.maximum(np.log(x / x.sum(-1, keepdims=True)), NEVER)
                for x in (weights.reshape(shape[:2]), topics.reshape(shape))
            )
            return dict(zip(("log_weights", "log_topics"), logs, strict=True))

    def _state(self, arrays: Arrays, batch: Batch | None = None) -> Clusters:
        batch, topics = self._every if batch is None else batch, arrays["log_topics"]
        slots, count = np.asarray(batch.owner) < len(topics), len(batch.slotless)
        own = topics[batch.owner[slots], :, batch.feature[slots]]
        lacking = np.ones((len(topics), topics.shape[2]))
        lacking[batch.owner[slots], batch.feature[slots]] = 0
        slotless = np.einsum("tkv,tv->tk", topics, lacking) / np.maximum(lacking.sum(1, keepdims=True), 1)
        parts = _padded(arrays["log_weights"], count), _padded(own, len(slots)), _padded(slotless, count)
        return jax.device_put(Clusters(*(x[:, None] for x in parts)))

    def _arrays(self, batch: Batch, state: Clusters, restart: np.ndarray) -> Arrays:
        """One restart of each epoch, with every feature."""
        slots, epoch = np.flatnonzero(np.asarray(batch.owner) < len(restart)), np.arange(len(restart))
        unseen, owner = np.asarray(state.log_slotless[epoch, restart]), batch.owner[slots]
        topics = np.repeat(unseen[..., None], len(self.stream.vocabulary), -1)
        topics[owner, :, batch.feature[slots]] = state.log_topics[slots, restart[owner]]
        return {
            "log_weights": np.asarray(state.log_weights[epoch, restart]),
            "log_topics": topics,
            "log_unseen": unseen,
        }


def _padded(array: np.ndarray, rows: int) -> Any:
    return np.pad(array, [(0, rows - len(array))] + [(0, 0)] * (array.ndim - 1))


def _numbers(given: Any) -> np.ndarray:
    try:
        return np.asarray(given, float)
    except (TypeError, ValueError):
        return np.zeros(0)  # which has no shape that is allowed
