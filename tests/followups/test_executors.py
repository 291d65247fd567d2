"""Whoever does the work, the numbers are the same."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from scipy import stats

import handful as hf

ROWS = {"y": [3.1, 4.7, 2.2, 9.8, 3.9, 5.5, 2.0, 2.9], "x": [2, 3, 1, 8, 5, 4, 7, 6]}


def answers(executor):
    shared = {"executor": executor, "n_resamples": 60}
    simulation = hf.simulate(stats.gamma(2), n=40, executor=executor)
    return [
        simulation.to_dict(),
        simulation.statistics.tolist(),
        hf.simulate("likert", method="bootstrap", **shared).to_dict(),
        hf.audit(hf.compare(ROWS["y"], ROWS["x"]), executor=executor).to_dict(),
        hf.audit(hf.proportion(7, 10), executor=executor).to_dict(),
        hf.audit(hf.fit("y ~ x", data=ROWS), **shared).to_dict(),
        hf.bootstrap(np.median, ROWS["y"], executor=executor).to_dict(),
    ]


@contextmanager
def dask_cluster():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client.get_executor()


def processes():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module")
def on_one_core():
    return answers(None)


@pytest.mark.parametrize("start", [ThreadPoolExecutor, processes, dask_cluster])
def test_an_executor_changes_no_number(start, on_one_core):
    with start() as executor:
        assert answers(executor) == on_one_core


def test_the_executor_is_given_the_work():
    class Counting(ThreadPoolExecutor):
        tasks = 0

        def submit(self, *arguments):
            self.tasks += 1
            return super().submit(*arguments)

    with Counting() as executor:
        hf.simulate("normal", n=100, executor=executor)
        simulated = executor.tasks
        hf.audit(hf.estimate(ROWS["y"]), executor=executor)
    assert 1 < simulated < executor.tasks


def test_a_distribution_that_pickling_alters_is_refused():
    distribution = stats.Normal(mu=3, sigma=2)
    assert hf.simulate(distribution).mean == pytest.approx(3, abs=0.02)
    if pickle.loads(pickle.dumps(distribution)).mean() == 3:
        pytest.skip("This SciPy keeps the parameters.")
    with processes() as executor, pytest.raises(hf.HandfulError, match="lost its parameters"):
        hf.simulate(distribution, executor=executor)
