"""Every verb leaves out, or refuses, what is incomplete by one rule."""

import pytest

import handful as hf

LONG = {
    "y": [4.1, 5.3, 6.2, 4.8, 5.0, 6.4, None, 5.9],
    "z": [1.2, 0.7, 1.9, 1.4, 2.2, 1.1, 2.8, 2.0],
    "cured": ["no", "yes", "no", "no", "yes", "yes", None, "yes"],
    "arm": list("aaaabbbb"),
    "who": list("pqrspqrs"),
}
ROW = 'Row 7 of "y" is missing.'
SUBJECT = 'who "r" is missing a value for "b".'


@pytest.mark.parametrize(
    ("verb", "text", "options", "message"),
    [
        (hf.compare, "y ~ arm", {}, ROW),
        (hf.fit, "y ~ z", {}, ROW),
        (hf.screen, "y + z ~ arm", {}, ROW),
        (hf.describe, ".", {}, ROW),
        (hf.describe, ". ~ arm", {}, ROW),
        (hf.estimate, "z", {"where": "y > 0"}, "Row 7 lacks a value for `where`."),
        (hf.compare, "y ~ arm", {"pair": "who"}, SUBJECT),
        (hf.agree, "y ~ arm", {"pair": "who"}, SUBJECT),
        (hf.crosstab, "cured ~ arm", {"pair": "who"}, SUBJECT),
    ],
)
def test_a_refusal_names_the_gap_and_its_remedy_works(verb, text, options, message):
    with pytest.raises(hf.HandfulError) as refusal:
        verb(text, data=LONG, missing="raise", **options)
    [remedy] = refusal.value.remedies
    assert str(refusal.value) == message
    assert str(verb(text, data=LONG, **options, **remedy.options))


@pytest.mark.parametrize(("verb", "noun"), [(hf.compare, "pair"), (hf.agree, "subject")])
def test_a_subject_who_lacks_a_value_is_left_out_whole(verb, noun):
    result = verb("y ~ arm", data=LONG, pair="who")
    assert (result.n, result.dropped) == (3, 1)
    assert result.estimate == pytest.approx((0.9 + 1.1 + 1.1) / 3)
    assert f"Left out 1 {noun} with a missing value (who r)." in result.notes


def test_ratings_shorter_than_their_raters_are_refused():
    with pytest.raises(hf.HandfulError, match='"y" has 7 values but "z" has 8'):
        hf.agree("y ~ arm", data=LONG | {"y": LONG["z"][:7]}, pair="who")


@pytest.mark.parametrize("verb", [hf.estimate, hf.rate])
def test_a_unit_must_be_a_name(verb):
    with pytest.raises(hf.HandfulError, match="`unit` must be the name of a column"):
        verb("z", data=LONG, unit=3)
