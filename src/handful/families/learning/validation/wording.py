"""A `Validation`: every model's score, beside the baseline."""

from handful.core.result import Result
from handful.families.learning.held_out import score_of
from handful.families.learning.validation.result import Validation
from handful.render import apa, procedure
from handful.render.prose import cite


def sentence(validation: Validation) -> str:
    first = validation.at(0)
    schemes = apa.series(dict.fromkeys(result.method for result in validation.values()))
    scores = [
        apa.joined(f"{_name(result)} had {score(result)}", apa.test(result))
        for result in validation.values()
    ]
    pairs = validation.comparisons
    apart = [name for name, pair in pairs.items() if pair.conclusion == "different"]
    verdict = (
        f"these differed: {', '.join(apart)}" if apart else "the models could not be told apart"
    )
    against = "tests are against chance" if first.pvalue is not None else ""
    size = apa.size(first.n)
    if (rows := score_of(first).rows) != first.n:
        size += f" subjects, {rows:,} observations"
    return (
        f"In {schemes} validation of {validation.title}"
        f"{apa.bracket(size, against)}, {apa.series(scores, '; ')}, "
        f"{baseline(first)}{f'; {verdict}' if pairs else ''}."
    )


def score(result: Result) -> str:
    if result.measure == "accuracy":
        return f"an accuracy of {apa.estimate_of(result, style='percent')}"
    return f"an RMSE of {apa.estimate_of(result)}"


def baseline(result: Result) -> str:
    if result.measure == "accuracy":
        return f"against {apa.percent(score_of(result).baseline)} for the commonest class"
    return f"against {apa.value(score_of(result).baseline)} for predicting the mean"


def score_interval(result: Result) -> str:
    if result.interval is None or result.measure != "accuracy":
        return ""
    counting = "" if score_of(result).rows == result.n else ", on the effective number of subjects"
    source = cite(["Clopper & Pearson 1934"])
    return f"Intervals for accuracy are exact binomial ones{source}{counting}."


def methods(validation: Validation) -> str:
    first, pairs = validation.at(0), validation.comparisons
    testing = "Ojala & Garriga 2010"
    models = [_name(row) + cite(set(row.sources) - {testing}) for row in validation.values()]
    schemes = apa.series(dict.fromkeys(result.method for result in validation.values()))
    tested = first.pvalue is not None
    return procedure.paragraph(
        f"We scored {apa.series(models)} by {schemes} validation (seed {first.seed}).",
        score_interval(first),
        procedure.assumptions(first.assumes),
        f"Scores were tested, one-sided, by permuting the response{cite([testing])}."
        if tested
        else "",
        "Subjects were permuted whole." if tested and score_of(first).rows != first.n else "",
        procedure.computation(first),
        f"Models were compared by {apa.the(pairs.at(0).method_title)}, and {procedure.P} values "
        f"were adjusted by Holm's rule{cite(['Holm 1979'])}."
        if pairs
        else "",
        procedure.left_out(first.dropped),
    )


def _name(result: Result) -> str:
    return apa.the(score_of(result).model_title)
