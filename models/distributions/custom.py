"""A user's prior and likelihood, as densities of a vector without constraints."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax.extend.core import jaxpr_as_fun
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, ArrayLike, Bool, Float, PRNGKeyArray
from numpyro import handlers
from numpyro.infer.util import constrain_fn, potential_energy

from stickzoo.data import InputError
from stickzoo.inference import compiled

from .simplexes import draw_each

Free = Float[Array, " coordinate"]

_TYPICAL = 32  # draws from the prior
_known: dict[str, Any] = {}  # by their digest, so that each is compiled once


@dataclass(frozen=True, repr=False)
class UserDensities:
    """The user's functions, traced once. NumPyro's handlers are global, so they could not run in the chains' threads.

    Two are equal if they trace to the same programs, so a function whose constants have changed is a new one.
    """

    digest: str
    size: int  # of a datapoint
    names: tuple[str, ...]  # of the parameters
    programs: dict[str, Any] = field(compare=False)
    support: Any = field(compare=False)  # the likelihood's, or None if that depends on the parameters
    is_joint: bool = field(compare=False)  # whether a datapoint is one event, which can have no gaps

    @classmethod
    def of(cls, prior: Callable[[], Any], likelihood: Callable[..., dist.Distribution], size: int) -> Self:
        user = _Functions(prior, likelihood, size)
        try:
            with handlers.block():
                programs = user.traced()
        except InputError:
            raise
        except (NotImplementedError, TypeError, ValueError) as error:
            raise InputError(
                "the components cannot be sampled and differentiated; write them with jax.numpy and with distributions "
                f"that have a sample method, and name the likelihood's arguments as the prior's sites ({error!r})"
            ) from error
        constants = (np.asarray(x).tobytes() for program in programs.values() for x in program.consts)
        digest = hashlib.sha256(b"".join([f"{programs}{list(user.shapes)}".encode(), *constants])).hexdigest()
        return _known.setdefault(digest, cls(digest, size, tuple(user.shapes), programs, user.support, user.is_joint))

    def log_prior(self, free: Free) -> Float[Array, ""]:
        return self._run("log_prior", free)[0]

    def log_likelihood(self, free: Free, point: Float[Array, " value"]) -> Float[Array, ""]:
        return self._run("log_likelihood", free, point)[0]

    def from_prior(self, key: PRNGKeyArray) -> Free:
        return self._run("from_prior", jax.random.key_data(key))[0]

    def from_likelihood(self, key: PRNGKeyArray, free: Free) -> Float[Array, " value"]:
        return self._run("from_likelihood", jax.random.key_data(key), free)[0]

    def constrained(self, free: Float[ArrayLike, "component coordinate"]) -> dict[str, np.ndarray]:
        return dict(zip(self.names, jax.device_get(self._constrained(free)), strict=True))

    @cached_property
    def points(self) -> Callable[..., Float[Array, "point value"]]:
        """Of a key and each point's own parameters."""
        return jax.jit(lambda key, free: jax.vmap(self.from_likelihood)(jax.random.split(key, len(free)), free))

    def check(self, values: Float[np.ndarray, "point value"]) -> None:
        """Refuse what no component could have given."""
        gaps = np.isnan(values)
        if self.is_joint and (gaps.any(1) & ~gaps.all(1)).any():
            raise InputError("your likelihood is of a whole row, so a row has all its values or none; drop the others")
        if self.support is None:
            return
        with jax.ensure_compile_time_eval():
            is_inside = np.asarray(self.support(np.nan_to_num(values)))
        for wrong in values[~is_inside & ~(gaps.all(1) if self.is_joint else gaps)][:1]:
            raise InputError(f"the data has {wrong}, which your likelihood cannot give; its support is {self.support}")

    @cached_property
    def typical(self) -> Float[np.ndarray, "draw coordinate"]:
        draw = compiled()(lambda: jax.vmap(self.from_prior)(jax.random.split(jax.random.key(0), _TYPICAL)))
        return np.asarray(draw())

    @cached_property
    def fingerprint(self) -> Float[np.ndarray, " density"]:
        """Densities at some fixed places, by which a saved fit knows its components under any release of JAX."""
        found = compiled()(jax.vmap(lambda shift: self._run("probe", shift)))(np.array([-0.7, 0.3, 1.1]))
        return np.nan_to_num(np.asarray(found, float).ravel(), posinf=0, neginf=0)

    def __repr__(self) -> str:
        return f"UserDensities({self.digest})"

    @cached_property
    def _constrained(self) -> Callable[..., list[Array]]:
        return jax.jit(jax.vmap(partial(self._run, "constrained")))

    def _run(self, name: str, *arguments: Any) -> list[Array]:
        return list(jaxpr_as_fun(self.programs[name])(*arguments))


@dataclass
class _Functions:
    """Tracing them also finds the last three fields."""

    prior: Callable[[], Any]
    likelihood: Callable[..., dist.Distribution]
    size: int
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)  # of the unconstrained sites
    support: Any = None
    is_joint: bool = False

    def traced(self) -> dict[str, Any]:
        key = jax.eval_shape(lambda: jax.random.key_data(jax.random.key(0)))
        free = jax.eval_shape(self.from_prior, key)
        point = jax.eval_shape(self.from_likelihood, key, free)
        shift = jax.eval_shape(lambda: jnp.zeros(()))
        jax.eval_shape(
            jax.grad(lambda free, point: self.log_prior(free) + self.log_likelihood(free, point)), free, point
        )
        arguments = {"from_prior": [key], "from_likelihood": [key, free], "log_likelihood": [free, point]}
        arguments |= {"log_prior": [free], "constrained": [free], "probe": [shift]}
        return {name: jax.make_jaxpr(getattr(self, name))(*given) for name, given in arguments.items()}

    def from_prior(self, key: Array) -> Free:
        trace = handlers.trace(handlers.seed(self.prior, jax.random.wrap_key_data(key))).get_trace()
        sites = {name: site for name, site in trace.items() if site["type"] == "sample"}
        if not sites or any(site["is_observed"] or site["fn"].support.is_discrete for site in sites.values()):
            raise InputError("the prior must sample at least one parameter, all continuous, and have no obs or factor")
        free = {name: dist.biject_to(site["fn"].support).inv(site["value"]) for name, site in sites.items()}
        self.shapes = {name: jnp.shape(x) for name, x in free.items()}
        return ravel_pytree(free)[0]

    def from_likelihood(self, key: Array, free: Free) -> Float[Array, " value"]:
        return self._law(free).sample(jax.random.wrap_key_data(key)).astype(float).reshape(self.size)

    def log_prior(self, free: Free) -> Float[Array, ""]:
        return -potential_energy(self.prior, (), {}, self._by_name(free))

    def log_likelihood(self, free: Free, point: Float[Array, " value"]) -> Float[Array, ""]:
        law = self._law(free)
        point = point.reshape(law.shape())
        filled = jnp.where(jnp.isnan(point), law.support.feasible_like(jnp.zeros(point.shape)), point)
        each = law.log_prob(filled.astype(int) if law.support.is_discrete else filled)
        return jnp.where(jnp.isnan(point).any() if law.event_shape else jnp.isnan(point), 0, each).sum()

    def constrained(self, free: Free) -> list[Array]:
        found = constrain_fn(self.prior, (), {}, self._by_name(free))
        return [found[name] for name in self.shapes]

    def probe(self, shift: Float[Array, ""]) -> Float[Array, "2"]:
        """Both densities, at a place that needs no random numbers."""
        free = shift * jnp.cos(jnp.arange(sum(map(math.prod, self.shapes.values()))))
        law = self._law(free)
        point = law.support.feasible_like(jnp.zeros(law.shape()))
        if not law.support.is_discrete:
            constrain = dist.biject_to(law.support)
            point = constrain(constrain.inv(point) + shift)
        return jnp.stack([self.log_prior(free), self.log_likelihood(free, point.astype(float).ravel())])

    def _by_name(self, free: Free) -> dict[str, Array]:
        return ravel_pytree({name: jnp.zeros(shape) for name, shape in self.shapes.items()})[1](free)

    def _law(self, free: Free) -> dist.Distribution:
        law = self.likelihood(**dict(zip(self.shapes, self.constrained(free), strict=True)))
        if not isinstance(law, dist.Distribution):
            raise InputError(f"the likelihood must return a NumPyro distribution, not {type(law).__name__}")
        if law.shape() not in [(self.size,), *[()] * (self.size == 1)]:
            raise InputError(
                f"the likelihood has the shape {law.shape()}, but a datapoint has {self.size} value(s); give the "
                f"parameters that shape, as in dist.Normal(0, 10).expand([{self.size}])"
            )
        law = law.base_dist if isinstance(law, dist.Independent) else law
        is_fixed = not any(isinstance(bound, jax.core.Tracer) for bound in jax.tree.leaves(law.support))
        self.support = law.support if is_fixed else None
        self.is_joint = bool(law.event_shape)
        return law


class CustomPrior(dist.Distribution):
    pytree_aux_fields = ("densities",)
    support = dist.constraints.independent(dist.constraints.real, 2)

    def __init__(self, densities: UserDensities, components: int) -> None:
        self.densities = densities
        super().__init__((), (components, densities.typical.shape[1]))

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Float[Array, "... component coordinate"]:
        return draw_each(self.densities.from_prior, key, (*sample_shape, self.event_shape[0]))

    def log_prob(self, value: Float[Array, "component coordinate"]) -> Float[Array, ""]:
        return jax.vmap(self.densities.log_prior)(value).sum()


class CustomPoints(dist.Distribution):
    """Each point has its own parameters. Values that are not `seen` are integrated out."""

    pytree_data_fields = ("free", "seen")
    pytree_aux_fields = ("densities",)
    support = dist.constraints.independent(dist.constraints.real, 2)

    def __init__(
        self, densities: UserDensities, free: Float[Array, "point coordinate"], seen: Bool[ArrayLike, "point value"]
    ) -> None:
        self.densities = densities
        self.free = free
        self.seen = jnp.asarray(seen)
        super().__init__((), self.seen.shape)

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Float[Array, "... point value"]:
        return draw_each(partial(self.densities.points, free=self.free), key, sample_shape)

    def log_prob(self, value: Float[Array, "point value"]) -> Float[Array, ""]:
        return jax.vmap(self.densities.log_likelihood)(self.free, jnp.where(self.seen, value, jnp.nan)).sum()
