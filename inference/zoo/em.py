"""EM for the posterior mode. Hyperparameters and shared sticks stay as they are, so the objective never falls."""

from dataclasses import dataclass

from jaxtyping import PRNGKeyArray

from ..runner import Info
from .nesting import Data
from .state import Mixture, Parameters, Steering


@dataclass(frozen=True)
class EM:
    mixture: Mixture

    def init(self, key: PRNGKeyArray, data: Data, hyper: Steering) -> Parameters:
        return self.mixture.blank(data, hyper).parameters

    def step(self, key: PRNGKeyArray, state: Parameters, data: Data, hyper: Steering) -> tuple[Parameters, Info]:
        """The traces are those of the parameters that the step starts from."""
        family, (scalars, weights, components) = self.mixture.family, state
        terms, marginals, counts = self.mixture.label_posterior(data, state).expectations()
        objective, weights = terms.sum(), dict(weights)
        for level, rows in self.mixture.rows(data).items():
            objective += rows.log_prior(weights[level], scalars)
            weights[level] = weights[level]._replace(log_rows=rows.mean_rows(counts[level], weights[level], scalars))
        if hyper.components is None:
            objective += family.log_prior(components, scalars)
            components = family.mode(family.expected_statistics(components, data.values, marginals[0]), scalars)
        clusters = (marginals[0].sum(0, where=data.observed[:, None]) >= 0.5).sum()
        traced = {"clusters": clusters, "objective": objective, "log_likelihood": terms.sum()}
        return Parameters(scalars, weights, components), Info(traced, {})
