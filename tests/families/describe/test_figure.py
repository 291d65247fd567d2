import matplotlib.pyplot as plt
import numpy as np
import pytest

import handful as hf

SIZES = np.arange(1.0, 25) ** 2 / 10


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def bars(ax):
    return [patch for patch in ax.patches if patch.get_gid() == "bar"]


@pytest.mark.parametrize(
    ("values", "bins", "lefts", "heights"),
    [
        ([1, 2, 3, 4, 9], 2, [1, 5], [4, 1]),
        ([1, 2, 3, 4, 9], [0, 2, 4, 9], [0, 2, 4], [0.5, 1, 0.4]),  # for each unit of width
        ([1, 1, 1, 2, 4, 4], None, [0.5, 1.5, 2.5, 3.5], [3, 1, 0, 2]),
        ([1, 1, 1, 2, 7.3, 7.3], None, [0, 2, 4, 6], [3, 1, 0, 2]),  # on no common step
    ],
)
def test_histogram_bars(values, bins, lefts, heights):
    drawn = bars(hf.describe(values, bins=bins).plot())
    assert [bar.get_x() for bar in drawn] == pytest.approx(lefts)
    assert [bar.get_height() for bar in drawn] == pytest.approx(heights)


@pytest.mark.parametrize(
    ("groups", "names"), [(2, ["box", "histogram", "quantiles"]), (8, ["box"])]
)
def test_many_groups_have_boxes_alone(groups, names):
    found = hf.describe("y ~ g", data={"y": SIZES, "g": np.repeat(range(groups), 24 // groups)})
    assert [panel.name for panel in found.panels()] == names


def test_error_bars_replace_the_boxes():
    found = hf.describe("y ~ g", data={"y": SIZES, "g": ["a"] * 12 + ["b"] * 12})
    assert "Boxes" in found.caption()
    caption = found.caption(error_bars="sem", log_axis="y")
    assert "Boxes" not in caption and "mean ± SEM" in caption and "logarithmic" in caption


def test_a_whole_file_has_a_panel_for_each_of_its_first_columns():
    found = hf.describe({f"x{i}": SIZES for i in range(11)} | dict.fromkeys("ab", list("uv") * 12))
    assert [panel.name for panel in found.panels()][-2:] == ["x10", "a"]
    assert "The first 12 of 13 columns are shown" in found.caption(panel="x0")


def test_ratings_in_a_whole_file_have_bars_centred_on_them():
    drawn = bars(hf.describe({"score": [1, 2, 2, 3] * 3}).plot())
    assert [bar.get_center()[0] for bar in drawn] == pytest.approx([1, 2, 3])


def test_only_the_commonest_categories_are_drawn():
    found = hf.describe([f"kind {i}" for i in [*range(45), 44]])
    assert [bar.get_width() for bar in bars(found.plot())] == [1] * 39 + [2]
    assert "The commonest 40 of 45 categories" in found.caption()


def test_categories_by_group_are_a_mosaic_whatever_the_groups_are_called():
    found = hf.describe("y ~ g", data={"y": list("aababb"), "g": ["count"] * 3 + ["share"] * 3})
    assert found.plot().get_xlabel() == "g"
