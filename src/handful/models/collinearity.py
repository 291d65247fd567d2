"""What to tell the reader when the data do not determine every coefficient."""

import numpy as np

from handful.data.expression import columns_in
from handful.data.labels import grouped, listing
from handful.data.modelling.frame import ModelFrame
from handful.data.modelling.matrix import Term
from handful.models.basis import Basis

_FAR = 1_000


def term_of(frame: ModelFrame, column: int) -> Term:
    return next(term for term in frame.terms.each if column in term.columns)


def collinearity_notes(frame: ModelFrame, basis: Basis) -> list[str]:
    """Name each term that others determine, and say what was done about it."""
    names = frame.terms.names
    lost = grouped((term_of(frame, column), column) for column in basis.aliases)
    notes, constants = [], [term.name for term in frame.terms.each if not term.columns]
    for term, columns in lost.items():
        others = [term_of(frame, at).name for column in columns for at in basis.partners(column)]
        partners = [name for name in dict.fromkeys(others) if name != term.name]
        if len(term.predictors) > 1:
            cause = f"confounded with {listing(partners)}" if partners else "never observed"
            notes.append(
                f"In these data {listing([names[at] for at in columns])} cannot be estimated, "
                f"being {cause}. The other coefficients take that part of the interaction as zero."
            )
        elif partners:
            notes.append(
                f'"{term.name}" is collinear with {listing(partners)}, so their coefficients are '
                f"not identifiable and are not tested. {_mend(frame, term)}."
            )
        else:
            constants.append(term.name)
    if constants:
        notes.append(f"There is no variation in {listing(constants)}, and so no estimate.")
    return notes


def _mend(frame: ModelFrame, term: Term) -> str:
    """The powers of a number that lies far from zero differ only in digits that are lost."""
    node = frame.terms.predictors[term.name].node
    if not isinstance(node, str) and len(sources := columns_in(node)) == 1:
        values = frame.table.numbers(sources[0])[frame.keep]
        if abs(values[0]) > _FAR * np.ptp(values) > 0:
            return f'"{sources[0]}" lies far from zero: for a curve, write poly({sources[0]}, 2)'
    return "Leave one of them out"
