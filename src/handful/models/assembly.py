"""From a kind of model and its data to the `Model` that a verb returns."""

from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.question import Question
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.verb import Verb
from handful.data.modelling.frame import ModelFrame
from handful.models.design import Coefficient, Estimand, ModelDesign
from handful.models.inference import ModelInference, antilog, with_effect_size
from handful.models.kinds import ModelKind, answering, as_result, choose
from handful.models.model import Model
from handful.models.queries import ModelQueries

_UNKNOWN = Finding(notes=("The data do not determine this coefficient.",))


def fit_model(verb: Verb, kind: ModelKind, frame: ModelFrame, name: Any, options: Options) -> Model:
    """Fit each response by the method of this name, or by the default."""
    _check_responses(kind, frame)
    subjects = kind.subjects(frame) if kind.subjects else None
    first = ModelDesign(kind, frame, options, kind.estimator, subjects=subjects)
    method = choose(verb, "fit", first, name, options)
    if kind.build is not None:
        return kind.build(first)
    others = (replace(first, response_index=at) for at in range(1, len(frame.responses)))
    designs = [design.by(method.estimator) for design in (first, *others)]
    queries = ModelQueries(verb, tuple(designs), method, options)
    models = [_model(replace(queries, designs=(design,))) for design in designs]
    if len(models) == 1:
        return models[0]
    each = list(zip(designs, models, strict=True))
    rows = {d.key(name): row for d, model in each for name, row in model.coefficients.items()}
    test = queries.inference(designs[0]).over_responses()
    return replace(
        models[0],
        coefficients=Results.of(rows),
        intercepts=tuple(d.key(name) for d, model in each for name in model.intercepts),
        overall=_about_all_terms(queries, test, question=None),
        r_squared=None,
        direction="; ".join(dict.fromkeys(model.direction for model in models if model.direction)),
        details={},
        notes=tuple(dict.fromkeys(note for model in models for note in model.notes)),
        responses={design.response.name: model for design, model in each},
        fitted=None,
        residuals=None,
        queries=queries,
    )


def _check_responses(kind: ModelKind, frame: ModelFrame) -> None:
    labelled = [response.name for response in frame.responses if response.levels]
    if len(frame.responses) > 1 and not kind.several_responses:
        raise HandfulError(f'The model "{kind.name}" takes one response. Fit them separately.')
    if 0 < len(labelled) < len(frame.responses):
        raise HandfulError(
            f'"{labelled[0]}" holds classes and other responses hold numbers. Fit them separately.'
        )
    if labelled and kind.classes is False:
        raise HandfulError(
            f'The model "{kind.name}" needs numbers, and "{labelled[0]}" is read as classes.'
        )


def _model(queries: ModelQueries) -> Model:
    (design,), frame, method = queries.designs, queries.frame, queries.method
    inference = queries.inference(design)
    rows, overall = _coefficients(queries, inference), _overall(queries)
    known = [row for row in rows.values() if row.estimate is not None]
    notes = (
        *design.fit.notes(),
        *inference.notes([*known, *filter(None, [overall])]),
        *frame.exclusions.notes,
    )
    tested = next((row for row in known[::-1] if row.pvalue is not None), method)
    summary = design.fit.summary()
    return design.kind.result(
        formula=frame.formula,
        model=design.kind.name,
        method=method.name,
        method_title=method.title,
        coefficients=Results.of(rows),
        overall=overall,
        baselines={
            name: factor.levels[0]
            for name, factor in frame.terms.factors.items()
            if not factor.ordered and frame.terms.intercept and design.fit.terms
        },
        assumes=tested.assumes,
        sources=tested.sources,
        procedure=tuple(dict.fromkeys(line for row in known for line in row.procedure)),
        confidence_level=queries.options.confidence_level,
        n=frame.n,
        dropped=frame.exclusions.dropped,
        dropped_rows=frame.exclusions.dropped_rows,
        notes=tuple(dict.fromkeys(notes)),
        frame=frame,
        ratio=design.fit.ratio,
        intercepts=design.fit.intercepts,
        queries=queries,
        **summary._replace(details=dict(summary.details))._asdict(),
    )


def _coefficients(queries: ModelQueries, inference: ModelInference) -> dict[str, Result]:
    fit, (design,) = inference.fit, queries.designs
    options = queries.question(Coefficient(design)).effective_options
    known = np.flatnonzero(fit.known).tolist()
    findings = inference.coefficients(known, options) if known else []
    found, rows = dict(zip(known, findings, strict=True)), {}
    is_slope = fit.coefficients.directions[:, ~fit.slopes] == 0 if fit.ratio else None
    for at, name in enumerate(fit.names):
        finding = found.get(at, _UNKNOWN)
        if at in found and is_slope is not None and is_slope[at].all():
            finding = with_effect_size(finding, fit.ratio, antilog(finding))
        title = f"{name} in {design.frame.formula}"
        asked = queries.question(Coefficient(design, title, position=at))
        rows[name] = as_result(
            finding,
            asked,
            question=asked if at in found else None,
            null=None if finding.pvalue is None else asked.effective_options.null,
        )
    return rows


def _overall(queries: ModelQueries) -> Result | None:
    """By the default method for terms, if this one has no joint test."""
    (design,) = queries.designs
    if "anova" not in queries.method.answers:
        if not answering(queries.verb, "anova").suitable(Estimand(design)):
            return None
        queries = replace(queries, method=choose(queries.verb, "anova", design, None, Options()))
    test = queries.inference(design).overall(queries.options)
    return _about_all_terms(queries, test, subject=f"all terms of {design.frame.formula}")


def _about_all_terms(queries: ModelQueries, test: Finding | None, **others: Any) -> Result | None:
    design = queries.designs[0]
    estimand = Estimand(design, f"All terms of {design.frame.formula}", _test_all_terms)
    untested = replace(queries.options, null=None, alternative="two-sided")
    asked = Question(answering(queries.verb, "anova"), estimand, queries.method, untested)
    return as_result(test, asked, confidence_level=None, **others) if test else None


def _test_all_terms(inference: ModelInference, options: Options) -> Finding:
    return inference.overall(options) or Finding()
