"""A `Validation`: every model's score, beside the baseline."""

from handful.families.learning.cross_validation import TEST_SOURCE
from handful.families.learning.held_out import HeldOutScore
from handful.families.learning.validation.result import Validation
from handful.render import apa, procedure
from handful.render.prose import cite


def sentence(validation: Validation) -> str:
    first, pairs = validation.rows[0], validation.comparisons
    schemes = apa.series(dict.fromkeys(row.method for row in validation.rows))
    scores = [
        apa.joined(f"{apa.the(row.model_title)} had {score(row)}", apa.test(row))
        for row in validation.rows
    ]
    apart = [name for name, pair in pairs.items() if pair.conclusion == "different"]
    verdict = (
        f"these differed: {', '.join(apart)}" if apart else "the models could not be told apart"
    )
    against = "tests are against chance" if first.pvalue is not None else ""
    size = apa.size(first.n)
    if first.n_rows != first.n:
        size += f" subjects, {first.n_rows:,} observations"
    return (
        f"In {schemes} validation of {validation.title}"
        f"{apa.bracket(size, against)}, {apa.series(scores, '; ')}, "
        f"{baseline(first)}{f'; {verdict}' if pairs else ''}."
    )


def score(result: HeldOutScore) -> str:
    if result.classifies:
        return f"an accuracy of {apa.estimate_of(result, style='percent')}"
    return f"an RMSE of {apa.estimate_of(result)}"


def baseline(result: HeldOutScore) -> str:
    if result.classifies:
        return f"against {apa.percent(result.baseline)} for the commonest class"
    return f"against {apa.value(result.baseline)} for predicting the mean"


def score_interval(result: HeldOutScore) -> str:
    if result.interval is None or not result.classifies:
        return ""
    counting = "" if result.n_rows == result.n else ", on the effective number of subjects"
    source = cite(["Clopper & Pearson 1934"])
    return f"Intervals for accuracy are exact binomial ones{source}{counting}."


def methods(validation: Validation) -> str:
    rows, first, pairs = validation.rows, validation.rows[0], validation.comparisons
    models = [apa.the(row.model_title) + cite(set(row.sources) - {TEST_SOURCE}) for row in rows]
    schemes = apa.series(dict.fromkeys(row.method for row in rows))
    tested = f"Scores were tested, one-sided, by permuting the response{cite([TEST_SOURCE])}."
    tested += "" if first.n_rows == first.n else " Subjects were permuted whole."
    return procedure.paragraph(
        f"We scored {apa.series(models)} by {schemes} validation (seed {first.seed}).",
        score_interval(first),
        procedure.assumptions(first.assumes),
        "" if first.pvalue is None else tested,
        procedure.computation(first),
        f"Models were compared by {apa.the(pairs.at(0).method_title)}, and {procedure.P} values "
        f"were adjusted by Holm's rule{cite(['Holm 1979'])}."
        if pairs
        else "",
        procedure.left_out(first.dropped),
    )
