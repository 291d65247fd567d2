"""How often is this method right on data like mine?"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from handful.core.errors import HandfulError
from handful.core.method import Method
from handful.core.options import check_count, check_several, either, seed_from, with_shared_help
from handful.core.question import Question
from handful.core.result import Result
from handful.core.results import Results
from handful.core.types import Seed
from handful.core.verb import Verb, spelled
from handful.followups.answers import Answer, answers_in, first_few
from handful.followups.audit.result import Audit, Audited
from handful.models.model import Model
from handful.numerics.progress import track
from handful.resampling import reruns
from handful.resampling.scenario import LIKE_YOURS, Replication, Scenario, Score

MAX_REPLICATES = 1_000_000

_SLACK = 0.5
"""An error rate is worth a note when it clearly exceeds the promised one by this share of it."""


@with_shared_help
def audit(
    result: Result | Results | Model,
    *,
    methods: str | Sequence[str] | None = None,
    n_resamples: int | None = None,
    rng: Seed = None,
    executor: Executor | None = None,
) -> Audit:
    """How often is this method right on data like mine?

    Asks your question again, at your sample sizes, of data simulated from a population shaped
    like your data and from standard hard ones. Reports how often the interval really holds the
    truth, how often the test rejects a true null, and how wide the interval is.

    Examples:
        >>> from handful import estimate
        >>> checked = audit(estimate([3.1, 4.7, 2.2, 9.8, 3.9], method="t"))
        >>> round(checked["t, normal"].estimate, 2), round(checked["t, skewed"].estimate, 1)
        (0.95, 0.8)

    Args:
        result: A verb's answer, several of them, or a model.
        methods: The methods to set beside yours. Left out, the default and the quick formulas.
        n_resamples: How many data sets to draw from each population: 10,000, or at most 1,000 for
            methods that count or resample.
        executor: A `concurrent.futures.Executor` to share the work. It changes no number.
    """
    every = answers_in(result, "audit")
    answers, notes = first_few(every)
    titles_differ = len({answer.question.design.title for answer in every}) == len(every)
    seed = seed_from(rng)
    if n_resamples is not None:
        n_resamples = check_count("n_resamples", n_resamples, 20, MAX_REPLICATES)
    trials = [trial for answer in answers for trial in _trials(answer, methods, seed)]
    rows: dict[str, dict[str, Audited]] = {answer.prefix: {} for answer in answers}
    for answer, stream, population, scenario, asked in track(trials, "Auditing", len(trials)):
        count = n_resamples or scenario.effort(asked).replicates
        score = scenario.score(asked, Replication(count, stream, executor))
        title = ("" if titles_differ else answer.prefix) + asked.design.title
        row = _row(title, asked, population, score, answer.question.method)
        rows[answer.prefix][f"{answer.prefix}{row.method}, {population}"] = row
    own = answers[0].question
    for prefix, named in rows.items():
        notes += _notes(prefix, list(named.values()), own.options.alpha)
    return Audit.of(
        {name: row for named in rows.values() for name, row in named.items()},
        title=f"Audit of {result.title or own.design.title}: {own.method.title}",
        notes=notes,
        method=own.method.name,
        alpha=own.options.alpha,
        ratio=own.method.ratio,
    )


def _trials(
    answer: Answer, methods: str | Sequence[str] | None, seed: int
) -> list[tuple[Answer, int, str, Scenario[Any], Question]]:
    question = answer.question.with_options(seed=seed)
    if question.verb.scenarios is None:
        raise HandfulError(
            f"An audit needs a result whose true value can be simulated, and that of "
            f"`{question.verb.name}` cannot. Try `cross_check`."
        )
    scenarios: Mapping[str, Scenario[Any]] = question.verb.scenarios(question)
    asked = contenders(question, next(iter(scenarios.values())), methods)
    return [
        (answer, stream, population, scenario, contender)
        for stream, (population, scenario) in enumerate(scenarios.items())
        for contender in asked
    ]


def contenders(
    question: Question, scenario: Scenario[Any], names: str | Sequence[str] | None
) -> list[Question]:
    """The user's own question first, then the same by other methods."""
    design, own = question.design, question.method
    table = [m for m in question.verb.suitable(design) if m.measure == own.measure]
    if names is None:
        chosen = [m for m in table if _is_offered(question.with_method(m), scenario)]
    else:
        chosen = check_several("methods", names, lambda _, name: _named(question, table, name))
    others = {method.name: method for method in chosen if method.name != own.name}
    asked = [question.with_method(method) for method in (own, *others.values())]
    for contender in asked:
        if design.n > (limit := scenario.effort(contender).max_n):
            raise HandfulError(
                f'An audit of "{contender.method.name}" is limited to {limit:,} cases, and there '
                f"are {design.n:,}. An audit is for small samples: try a random part of the data."
            )
    return [reruns.economical(q) for q in asked if "alternative" not in q.unused_options()]


def _is_offered(question: Question, scenario: Scenario[Any]) -> bool:
    effort = scenario.effort(question)
    if not effort.offered or question.design.n > effort.max_n:
        return False
    try:
        question.find()
    except HandfulError:
        return False
    return True


def _named(question: Question, table: list[Method], name: object) -> Method:
    try:
        return question.verb.choose(question.design, question.method.measure, spelled(name) or "")
    except HandfulError:
        names = either(method.name for method in (question.method, *table))
        raise HandfulError(f"`methods` may name {names}; got {name!r:.60}.") from None


def _row(title: str, question: Question, population: str, score: Score, own: Method) -> Audited:
    covered = score.coverage is not None
    error = score.coverage_error if covered else score.false_positive_error
    return Audited(
        title=title,
        quantity="Coverage" if covered else "False-positive rate",
        estimate=score.coverage if covered else score.false_positive_rate,
        standard_error=error,
        simulation_error=error,
        computation="exact" if score.replicates is None else "simulated",
        n_resamples=score.replicates,
        seed=None if score.replicates is None else question.options.seed,
        details={"population": population, **score._asdict()},
        measure=question.method.measure,
        method=question.method.name,
        method_title=question.method.title,
        alternative=question.options.alternative,
        confidence_level=question.options.confidence_level,
        n=question.design.n,
        population=population,
        score=score,
        yours=question.method.name == own.name,
    )


def _error_rate(score: Score) -> float:
    """The worse of missing and rejecting, less two simulation errors."""
    missed = 0.0 if score.coverage is None else 1 - score.coverage - score.unanswered
    rejected = score.false_positive_rate or 0.0
    errors = score.coverage_error or 0.0, score.false_positive_error or 0.0
    return float(max(missed - 2 * errors[0], rejected - 2 * errors[1]))


def _notes(prefix: str, rows: list[Audited], alpha: float) -> tuple[str, ...]:
    own = rows[0].method
    excess = {(row.method, row.population): _error_rate(row.score) - alpha for row in rows}
    failed = [where for (name, where), by in excess.items() if name == own and by > _SLACK * alpha]
    if not failed:
        return ()
    totals = {name: sum(max(excess[name, where], 0) for where in failed) for name, _ in excess}
    best = min(totals, key=totals.__getitem__)
    advice = "report the answer as less certain than it looks"
    if totals[best] < totals[own] / 2:
        advice = f'prefer "{best}"'
    found = f'{prefix}"{own}" errs well over the promised {100 * alpha:g}% on: {"; ".join(failed)}.'
    if LIKE_YOURS in failed:
        return (f"{found} Since that includes data like yours, {advice}.",)
    return (f"{found} A small sample cannot rule that out; if it is plausible here, {advice}.",)


VERB = Verb("audit", command=False)
