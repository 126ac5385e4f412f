"""Probability distributions, their transforms and their constraints."""

from typing import Any

import torch

from .kit import CLASS, Recipe, Values, device_type, made, record


def on_npu(values: Any) -> Any:
    return torch.tensor(values, device=device_type)


class DistributionInstances(Recipe):
    about = "torch.distributions.Distribution"

    def make_normal(self) -> Any:
        distribution = torch.distributions.Normal(on_npu([0.0, 1.0]), on_npu([1.0, 2.0]))
        return distribution

    def make_scalar(self) -> Any:
        distribution = torch.distributions.Exponential(on_npu(2.0))
        return distribution

    def give(self) -> Values:
        return {
            "loc": [on_npu([0.0, 1.0]), on_npu([-1.0, 0.5, 2.0])],
            "scale rate concentration0": [on_npu([1.5, 2.0]), on_npu([0.5, 3.0, 4.0])],
            "concentration concentration1 alpha": [on_npu([3.0, 4.0]), on_npu([2.5, 5.0, 6.0])],
            "df df1 df2": [on_npu([5.0, 6.0]), on_npu([7.0, 8.0, 9.0])],
            "low": [on_npu([0.0, -1.0]), on_npu([0.0, 0.1, 0.2])],
            "high": [on_npu([1.0, 3.0]), on_npu([2.0, 4.0, 5.0])],
            "value": [
                on_npu([0.25, 0.75]),
                on_npu([0.5, 0.5]),
                on_npu([0.0, 1.0]),
                on_npu([1.0, 0.0]),
                on_npu([2.0, 3.0]),
                on_npu([3.0, 2.0]),
            ],
            "batch_shape sample_shape": [(3, 2), (4, 2)],
            "validate_args": [False],
        }


class BernoulliInstances(Recipe):
    about = (
        "torch.distributions.{Bernoulli,ContinuousBernoulli,Geometric}",
        "torch.distributions.{Categorical,OneHotCategorical,OneHotCategoricalStraightThrough}",
    )

    def make_probs(self) -> Any:
        distribution = CLASS(probs=on_npu([0.25, 0.75]))
        return distribution

    def make_logits(self) -> Any:
        distribution = CLASS(logits=on_npu([1.0, -1.0, 0.5]))
        return distribution


class BinomialInstances(Recipe):
    about = "torch.distributions.{Binomial,NegativeBinomial,Multinomial}"

    def make_probs(self) -> Any:
        distribution = CLASS(5, probs=on_npu([0.25, 0.75]))
        return distribution

    def make_logits(self) -> Any:
        distribution = CLASS(3, logits=on_npu([1.0, -1.0, 0.5]))
        return distribution


class RelaxedBernoulliInstances(Recipe):
    about = (
        "torch.distributions.{RelaxedBernoulli,RelaxedOneHotCategorical}",
        "torch.distributions.relaxed_*.{LogitRelaxedBernoulli,ExpRelaxedCategorical}",
    )

    def make_probs(self) -> Any:
        distribution = CLASS(on_npu(0.5), probs=on_npu([0.25, 0.75]))
        return distribution

    def make_logits(self) -> Any:
        distribution = CLASS(on_npu(2.0), logits=on_npu([1.0, -1.0, 0.5]))
        return distribution


class MultivariateNormalInstances(Recipe):
    about = "torch.distributions.MultivariateNormal"

    def make_covariance(self) -> Any:
        distribution = CLASS(on_npu([0.0, 1.0]), on_npu([[2.0, 0.5], [0.5, 1.0]]))
        return distribution

    def make_scale_tril(self) -> Any:
        distribution = CLASS(on_npu([2.0, -1.0]), scale_tril=on_npu([[1.0, 0.0], [0.5, 2.0]]))
        return distribution


class WishartInstances(Recipe):
    about = "torch.distributions.Wishart"

    def make_covariance(self) -> Any:
        distribution = CLASS(on_npu(4.0), on_npu([[2.0, 0.5], [0.5, 1.0]]))
        return distribution

    def make_scale_tril(self) -> Any:
        distribution = CLASS(on_npu(6.0), scale_tril=on_npu([[1.0, 0.0], [0.5, 2.0]]))
        return distribution

    def give(self) -> Values:
        return {
            "value": [on_npu([[2.0, 0.5], [0.5, 1.0]]), torch.eye(2, device=device_type)],
        }


class LowRankMultivariateNormalArguments(Recipe):
    about = "torch.distributions.LowRankMultivariateNormal"

    def give(self) -> Values:
        return {
            "cov_factor": [on_npu([[1.0], [0.5]]), on_npu([[1.0], [0.0], [2.0]])],
            "cov_diag": [on_npu([1.0, 2.0]), on_npu([0.5, 1.0, 3.0])],
        }


class LKJCholeskyInstances(Recipe):
    about = "torch.distributions.LKJCholesky"

    def make_two_dimensions(self) -> Any:
        distribution = CLASS(2, on_npu(1.5))
        return distribution

    def make_three_dimensions(self) -> Any:
        distribution = CLASS(3, on_npu(2.0))
        return distribution

    def give(self) -> Values:
        return {
            "value": [on_npu([[1.0, 0.0], [0.6, 0.8]]), torch.eye(2, device=device_type)],
        }


class IndependentInstances(Recipe):
    about = "torch.distributions.Independent"

    def make_normal_base(self) -> Any:
        distribution = CLASS(torch.distributions.Normal(on_npu([0.0, 1.0]), on_npu([1.0, 2.0])), 1)
        return distribution

    def make_bernoulli_base(self) -> Any:
        distribution = CLASS(torch.distributions.Bernoulli(on_npu([0.25, 0.75])), 0)
        return distribution


class MixtureSameFamilyArguments(Recipe):
    about = "torch.distributions.MixtureSameFamily"

    def give(self) -> Values:
        return {
            "mixture_distribution": [
                torch.distributions.Categorical(on_npu([0.25, 0.75])),
                torch.distributions.Categorical(on_npu([0.5, 0.5])),
            ],
            "component_distribution": [
                torch.distributions.Normal(on_npu([0.0, 1.0]), 1.0),
                torch.distributions.Exponential(on_npu([1.0, 2.0])),
            ],
            "x": [on_npu([0.25, 0.75]), on_npu(2.0)],
        }


class TransformedDistributionArguments(Recipe):
    about = "torch.distributions.TransformedDistribution"

    def give(self) -> Values:
        return {
            "base_distribution": [
                torch.distributions.Normal(on_npu([0.0, 1.0]), 1.0),
                torch.distributions.Exponential(on_npu([1.0, 2.0, 3.0])),
            ],
            "transforms": [[torch.distributions.ExpTransform()], [torch.distributions.AffineTransform(1.0, 2.0)]],
        }


class DistributionTests(Recipe):
    about = "torch.distributions.Distribution"

    def test_moments(self) -> None:
        distribution = made()
        record(distribution.mean)
        record(distribution.variance)
        self.assertEqual(distribution.sample((4,)).device.type, device_type)

    def test_other_entropy(self) -> None:
        distribution = made(2)
        record(distribution.entropy())

    def test_shapes(self) -> None:
        distribution = made()
        record((distribution.batch_shape, distribution.event_shape))
        sample = distribution.sample((4,))
        self.assertEqual(sample.device.type, device_type)
        record(sample.shape)

    def test_other_parameters(self) -> None:
        distribution = made(2)
        record((distribution.batch_shape, distribution.event_shape))


class DistributionSampleTests(Recipe):
    about = "torch.distributions.Distribution.{sample,rsample}"

    def test_draws_from_the_support(self) -> None:
        distribution = made()
        sample = distribution.MEMBER((50,))
        self.assertEqual(sample.device.type, device_type)
        record(sample.shape)
        self.assertTrue(distribution.support.check(sample).all())

    def test_follows_the_seed(self) -> None:
        distribution = made()
        torch.manual_seed(0)
        first, second = distribution.MEMBER((50,)), distribution.MEMBER((50,))
        torch.manual_seed(0)
        self.assertEqual(distribution.MEMBER((50,)), first)
        self.assertNotEqual(second, first)


class TransformInstances(Recipe):
    about = "torch.distributions.Transform"

    def make_exponential(self) -> Any:
        transform = torch.distributions.ExpTransform()
        return transform

    def make_affine(self) -> Any:
        transform = torch.distributions.AffineTransform(on_npu([1.0, 2.0]), -2.0)
        return transform

    def give(self) -> Values:
        return {
            "loc exponent": [on_npu([1.0, 2.0]), on_npu(3.0)],
            "scale": [on_npu([2.0, -1.0]), 0.5],
            "parts tseq": [
                [torch.distributions.ExpTransform(), torch.distributions.SigmoidTransform()],
                [torch.distributions.SigmoidTransform()] * 2,
            ],
            "base_transform": [torch.distributions.ExpTransform(), torch.distributions.SigmoidTransform()],
            "reinterpreted_batch_ndims": [1, 0],
            "distribution": [
                torch.distributions.Normal(on_npu(0.0), 1.0),
                torch.distributions.Exponential(on_npu(2.0)),
            ],
            "shape in_shape": [(2,), (3, 2)],
            "out_shape": [(2, 1), (6,)],
            "x y": [on_npu([0.25, 0.75]), on_npu([0.5, 2.0])],
        }


class TransformTests(Recipe):
    about = "torch.distributions.Transform"

    def test_forward_and_inverse(self) -> None:
        transform = made()
        x = on_npu([0.25, 0.75])
        record(transform(x))
        record(transform.inv(transform(x)))

    def test_other_arguments(self) -> None:
        transform = made(2)
        record(transform(on_npu([0.25, 0.75])))

    def test_with_a_cache(self) -> None:
        transform = made()
        x = on_npu([0.25, 0.75])
        self.assertIsNot(transform(x), transform(x))
        cached = CLASS(cache_size=1)
        self.assertIs(cached.inv(cached(x)), x)


class ConstraintTests(Recipe):
    about = "torch.distributions.constraints.Constraint"

    def test_checks_values(self) -> None:
        constraint = made()
        record(constraint.check(on_npu([-1.0, 0.0, 0.5, 1.0, 2.0])))

    def test_other_bounds(self) -> None:
        constraint = made(2)
        record(constraint.check(on_npu([-1.0, 0.0, 0.5, 1.0, 2.0])))

    def give(self) -> Values:
        return {
            "lower_bound": [0, 1],
            "upper_bound": [1, 2],
            "value": [on_npu([-1.0, 0.5, 1.0]), on_npu([2.0, 0.0])],
        }
