import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_samples

from handful.families.learning.clusters import partitions
from handful.families.learning.clusters.evidence import noise_pvalues

NOISE = {
    "normal": lambda g, n: g.normal(size=(n, 3)),
    "uniform": lambda g, n: g.random((n, 2)),
    "lognormal": lambda g, n: g.lognormal(size=(n, 3)),
    "correlated": lambda g, n: g.normal(size=(n, 3)) + 2 * g.normal(size=(n, 1)),
    "scores": lambda g, n: g.integers(1, 4, size=(n, 2)).astype(float),
    "wide": lambda g, n: g.normal(size=(n, 40)),
}


def together(labels):
    return labels[:, None] == labels


@given(st.integers(0, 2**32), st.sampled_from(["ward", "average", "complete", "single"]))
def test_cuts_and_silhouettes_match_scipy_and_scikit_learn(seed, algorithm):
    stack = np.random.default_rng(seed).normal(size=(2, 17, 3))
    k = 2 + seed % 6
    (labels,) = partitions.divide(stack, [k], algorithm)
    expected = hierarchy.fcluster(hierarchy.linkage(stack[1], algorithm), k, "maxclust")
    assert (together(labels[1]) == together(expected)).all()
    widths = partitions.silhouettes(partitions.distances(stack), labels, k)
    assert widths[1] == pytest.approx(silhouette_samples(stack[1], expected))


@pytest.mark.parametrize("seed", range(5))
def test_k_means_is_as_tight_as_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    points = generator.normal(size=(25, 2))
    start = partitions.divide(points[None], [3], "k-means")[0][0]
    labels = partitions.best_of_starts(points, start, generator)
    scatter = sum(points[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(3))
    assert scatter <= 1.01 * KMeans(3, n_init=10, random_state=0).fit(points).inertia_


@pytest.mark.parametrize("shape", NOISE)
def test_noise_is_rarely_called_clusters(shape):
    generator = np.random.default_rng(0)
    samples = (partitions.standardise(NOISE[shape](generator, 24)) for _ in range(60))
    pvalues = [noise_pvalues(x, [2, 3, 4, 5], "ward", 19, at).min() for at, x in enumerate(samples)]
    assert np.count_nonzero(np.array(pvalues) <= 0.05) <= 7
