"""EM for the posterior mode. Hyperparameters and shared sticks stay as they are, so the objective never falls."""

from dataclasses import dataclass

from jaxtyping import PRNGKeyArray

from ...driver.runner import Info
from ...families.family import rounding_of
from ...primitives import across
from .layout import Data
from .state import Hyperparameters, Mixture, Parameters


@dataclass(frozen=True)
class EM:
    mixture: Mixture

    def init(self, key: PRNGKeyArray, data: Data, hyper: Hyperparameters) -> Parameters:
        return self.mixture.blank(data, hyper).parameters

    def step(self, key: PRNGKeyArray, state: Parameters, data: Data, hyper: Hyperparameters) -> tuple[Parameters, Info]:
        """The traces are those of the parameters that the step starts from."""
        family = self.mixture.family
        scalars, weights, components = state
        terms, marginals, counts = self.mixture.label_posterior(data, state).expectations()
        uses = marginals[0].sum(0, where=data.observed[:, None]) if self.mixture.structure.chains else counts[0].ravel()
        log_likelihood, counts, uses = across.total((terms.sum(), counts, uses))
        objective = log_likelihood
        weights = dict(weights)
        for level, rows in self.mixture.rows(data).items():
            objective += rows.log_prior(weights[level], scalars)
            weights[level] = weights[level]._replace(log_rows=rows.mean_rows(counts[level], weights[level], scalars))
        if hyper.components is None:
            objective += family.log_prior(components, scalars)
            statistics = family.expected_statistics(components, data.values, marginals[0], rounding_of(scalars))
            components = family.mode(family.pooled(statistics), scalars)
        traced = {"clusters": (uses >= 0.5).sum(), "objective": objective, "log_likelihood": log_likelihood}
        return Parameters(scalars, weights, components), Info(traced, {})
