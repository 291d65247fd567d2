import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score, silhouette_score

import handful as hf
from handful.cli import main
from handful.families.learning.clusters import evidence
from handful.families.learning.clusters.layout import data as data_table


def blobs(k, size=8, seed=0):
    corners = 12.0 * np.array([[0, 0], [1, 1], [0, 1], [1, 0]])[:k].repeat(size, axis=0)
    noise = np.random.default_rng(seed).normal(size=corners.shape)
    return pd.DataFrame(corners + noise, columns=["a", "b"])


@pytest.mark.parametrize("method", ["ward", "k-means", "average", "complete", "single"])
@pytest.mark.parametrize("k", [2, 3, 4])
def test_plain_clusters_are_found(k, method):
    frame = blobs(k)
    found = hf.cluster("a + b", data=frame, method=method, n_resamples=59)
    assert found.k == k
    assert adjusted_rand_score(found.labels, np.arange(8 * k) // 8) == 1
    assert found.silhouette == pytest.approx(silhouette_score(zscore(frame), found.labels))
    assert found.stability > 0.95
    assert found.notes == ()
    assert found.centres["b"] == pytest.approx(frame.groupby(list(found.labels)).b.mean().tolist())


def test_soybean_diseases_are_recovered(dataset):
    frame = pd.read_csv(dataset("soybean_small"))
    assert adjusted_rand_score(hf.cluster(".", data=frame).labels, frame.disease) == 1


def test_noise_is_one_group_and_a_forced_division_says_so():
    noise = np.random.default_rng(0).normal(size=(30, 4))
    found, forced = hf.cluster(noise), hf.cluster(noise, k=3)
    assert (found.k, set(found.labels), found.silhouette) == (1, {1}, None)
    assert min(found.pvalue, forced.pvalue) > 0.05
    assert forced.k == 3
    assert forced.stability < 0.75
    assert "not as a finding" in forced.notes[0]


def test_outlier_is_not_a_cluster():
    noise = np.random.default_rng(0).normal(size=(20, 2))
    assert hf.cluster(np.vstack([noise, [30, 30]])).k == 1
    found = hf.cluster(np.vstack([blobs(2, 10), [-20, 30]]))
    assert found.sizes == (10, 10, 1)
    assert "check row 21" in found.notes[0]


@given(st.integers(0, 2**32), st.sampled_from(["ward", "k-means"]))
@settings(max_examples=10)
def test_row_order_units_and_offset_change_nothing(seed, method):
    frame = blobs(3, 4, seed)
    moved = frame.assign(a=frame.a / 1000, b=frame.b + 1e9).sample(frac=1, random_state=0)
    first, second = (hf.cluster(rows, method=method, n_resamples=39) for rows in (frame, moved))
    assert second.labels == tuple(np.array(first.labels)[moved.index])
    assert (second.pvalue, second.stabilities) == (first.pvalue, first.stabilities)


def test_linkage_follows_the_rows_as_given():
    frame = blobs(3).sample(frac=1, random_state=0)
    expected = hierarchy.cophenet(hierarchy.linkage(zscore(frame, ddof=1), "ward"))
    assert hierarchy.cophenet(hf.cluster(frame, k=3, n_resamples=0).linkage) == pytest.approx(
        expected
    )


def test_dot_takes_only_measurements_and_rows_keep_their_numbers():
    frame = blobs(2).assign(id=range(16), kind=list("uv" * 8), constant=1)
    frame.loc[2, "a"] = np.nan
    found = hf.cluster(".", data=frame, n_resamples=39)
    assert list(found.centres) == ["a", "b"]
    assert found.dropped_rows == (3,)
    assert (found.row_numbers[:3], found.to_frame().index[:3].tolist()) == ((1, 2, 4), [0, 1, 3])


def test_too_few_rows_give_no_verdict():
    found = hf.cluster([1, 2, 10, 11])
    assert (found.k, found.pvalue) == (1, None)
    assert "too few" in found.notes[0]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ("a ~ b", {}, "no response"),
        ("a * b", {}, "with \\+ alone"),
        ("a + kind", {}, "holds labels"),
        ("constant", {}, "all the same"),
        ("a + b", {"k": 16}, "from 1 to 15"),
        ("a + b", {"n_resamples": 0}, "at least 19"),
        ("a + b", {"method": "dbscan"}, "must be"),
        ("a + b", {"n_resamples": 10**7}, "would take"),
    ],
)
def test_refusals(columns, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.cluster(columns, data=blobs(2).assign(kind="u", constant=1), **options)


def test_command_line_agrees_with_the_library(dataset, capsys):
    path = dataset("stackloss")
    main(["cluster", str(path), "--k", "2", "--method", "k-means", "--json"])
    found = hf.cluster(".", data=path, k=2, method="k-means")
    assert json.loads(capsys.readouterr().out) == found.to_dict()


def test_units_and_offsets_decide_no_tie():
    a, b = np.array([[0, 31, 2, 33, 1, 32, 3, 30, 2], [1, 2, 3, 0, 4, 2, 1, 3, 0]]) / 10
    found = [
        hf.cluster("a + b", data={"a": a * unit + offset, "b": b * unit + offset}, n_resamples=39)
        for unit, offset in ((1, 0), (1, 1e9), (1e-9, 0))
    ]
    assert found[0].candidates == found[1].candidates == found[2].candidates


def test_a_wide_table_keeps_its_distances():
    values = np.random.default_rng(0).normal(size=(12, 1200))
    values[:6, :400] += 3
    found = hf.cluster(values, n_resamples=19)
    assert found.labels[:6] == found.labels[:1] * 6
    assert found.silhouette == pytest.approx(silhouette_score(zscore(values), found.labels))
    expected = hierarchy.cophenet(hierarchy.linkage(zscore(values, ddof=1), "ward"))
    assert hierarchy.cophenet(found.linkage) == pytest.approx(expected)


def test_a_large_table_gets_fewer_draws(monkeypatch):
    monkeypatch.setattr(evidence, "seconds_per_draw", lambda *sizes: 0.1)
    found = hf.cluster(blobs(2), method="kmeans")
    assert (found.n_resamples, found.k, found.pvalue, found.method) == (39, 2, 1 / 40, "k-means")


def test_a_column_named_cluster_does_not_hide_the_labels():
    values = [1.0, 1.2, 0.9, 1.4, 1.1, 7.8, 8.1, 8.3, 7.9]
    found = hf.cluster("cluster", data={"cluster": values}, k=2, n_resamples=0, independent=True)
    _, labels, measured = data_table(found).values()
    assert (labels, measured) == (found.labels, values)
