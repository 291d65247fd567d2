"""The terms of a model formula, such as `y ~ block + dose * sex + cos(2*pi*hour/24)`.

Between columns, `+ - * : /` combine terms as in R. Next to a number, or inside a function, they
are arithmetic: `x^2` is a square and `weight/1000` a change of units.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from handful.core.errors import Cell, HandfulError, Remedy
from handful.data.expression import (
    arithmetic,
    columns_in,
    named_in,
    split_formula,
    tree_of,
    variable,
)
from handful.data.formula import (
    BRACKETS,
    DOT,
    FACTOR_CALLS,
    QUOTED,
    Node,
    Operation,
    is_operation,
    operands,
    spelling,
    walk,
)
from handful.data.structure.codes import are_codes, in_doubt
from handful.data.structure.identifiers import is_id
from handful.data.table import Table

_BARS = ("|", "||")
MAX_TERMS = 2_000
MAX_DEGREE = 12

Role: TypeAlias = Literal["plain", "factor", "ordered", "poly", "center", "scale"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(map(str.lower, FACTOR_CALLS), "factor"),
    "ordered": "ordered",
    "poly": "poly",
    "center": "center",
    "centre": "center",
    "scale": "scale",
}


class Component(NamedTuple):
    """One ingredient of a term: a column, an expression, or one of them given a role."""

    name: str
    node: Node
    role: Role = "plain"
    degree: int = 1


Product: TypeAlias = tuple[Component, ...]
"""A term: one component for a main effect, several for an interaction."""


class RandomTerm(NamedTuple):
    """`(x | id)`. A nested `(1 | a/b)` is two of them, grouped by a and by a with b."""

    terms: tuple[Product, ...]
    intercept: bool
    groups: tuple[str, ...]
    """The columns whose combinations are the levels."""


@dataclass(frozen=True)
class Formula:
    responses: tuple[str, ...]
    terms: tuple[Product, ...]
    """Main effects first, then interactions by their order, each in the order written."""
    intercept: bool
    random: tuple[RandomTerm, ...] = ()
    ids: tuple[str, ...] = ()
    """The columns that "." does not stand for, since they only name the rows."""


def parse_formula(
    formula: str,
    table: Table,
    factors: Collection[str] = (),
    unit: str | None = None,
    reserved: Collection[str] = (),
) -> Formula:
    """`factors` names numeric columns to read as categories. `unit` adds a random intercept.

    "." does not stand for the columns in `reserved`, which options have put to another use.
    """
    if not isinstance(formula, str):
        raise HandfulError(f'A model is a formula such as "y ~ x", not {type(formula).__name__}.')
    left, right = split_formula(formula, table)
    if right is None:
        raise HandfulError(f'A model reads "response ~ terms"; "{formula[:200]}" has no ~.')
    responses = [] if left == "." else _responses(tree_of(left, table), table)
    tree = tree_of(right, table)
    dotted = left == "." or _has_dot(tree)
    ids = [c.name for c in table.columns if dotted and is_id(c)]
    ids = [name for name in ids if name not in named_in(formula, table)]
    taken = {*ids, *(name for text in (left, *reserved) for name in named_in(text, table))}
    others = [name for name in table.names if name not in taken]
    terms, intercept, random = _Reader(table, factors, others).model(tree)
    random += [] if unit is None else [RandomTerm((), True, (table.column(unit).name,))]
    groups = {name for term in random for name in term.groups}
    if both := groups.intersection(responses):
        raise HandfulError(f'"{min(both)}" cannot be both the response and what groups the rows.')
    used = {name for term in terms for part in term for name in columns_in(part.node)}
    if dotted and (grouping := groups & used):  # "." does not stand for what groups the rows
        terms = _Reader(table, factors, [n for n in others if n not in grouping]).model(tree)[0]
    if not responses:
        used |= groups | taken
        responses = [n for n in table.names if n not in used and table.kind(n) == "number"]
        if not responses:
            raise HandfulError('No numeric column is left for the "." to stand for.')
    for part in (part for term in terms for part in term):
        if part.name in responses:
            raise HandfulError(f'"{part.name}" is on both sides of the ~. Remove it from one.')
    terms, ids = sorted(terms, key=len), [name for name in ids if name not in groups]
    return Formula(tuple(responses), tuple(terms), intercept, tuple(random), tuple(ids))


def parse_terms(text: str, table: Table) -> list[Product]:
    """A sum of terms on its own, where "." stands for every column."""
    return _Reader(table, (), table.names).sum(_summands(tree_of(text, table)))


def _responses(node: Node, table: Table) -> list[str]:
    if is_operation(node, "cbind"):
        parts = list(node.arguments)
        _refuse_successes_and_failures(node, table)
    else:
        parts = [part for _, listed in operands(node, ",") for part in _outcomes(listed)]
        parts = [node] if any(map(_is_constant, parts)) else parts
    return list(dict.fromkeys(_written(part, table) for part in parts))


def _refuse_successes_and_failures(call: Operation, table: Table) -> None:
    """In R, `cbind` of two counts is a binomial response, and of anything else several."""
    texts = [_written(part, table) for part in call.arguments]
    if len(texts) == 2 and not table.independent:
        values = np.nan_to_num([variable(text, table).values for text in texts])
        if ((values >= 0) & (values % 1 == 0)).all():
            events, rest = call.arguments
            total = " + ".join(texts)
            if is_operation(rest, "-") and rest.arguments[1:] == (events,):
                total = _written(rest.arguments[0], table)
            raise in_doubt(
                texts[0],
                f'"{call.text}" may count successes and failures. If so, put "{texts[0]}" alone '
                f'before the ~ and give `trials` as "{total}". For two separate '
                "responses, join them with + or give `independent=True`.",
                "They are two separate responses",
            )


def _outcomes(node: Node) -> list[Node]:
    """`a + b` is two outcomes, and `a - b` is one."""
    summands = operands(node, "+", "-")
    if all(sign != "+" for sign, _ in summands):
        return [node]
    parts: list[Node] = []
    for sign, part in summands:
        if sign == "-":
            part = Operation("-", (parts[-1], part), f"{spelling(parts.pop())} - {spelling(part)}")
        parts.append(part)
    return parts


def _written(node: Node, table: Table) -> str:
    """A column as the table spells it; anything else as the user did."""
    is_name = isinstance(node, str) or is_operation(node, QUOTED)
    return table.column(columns_in(node)[0]).name if is_name else spelling(node)


def _distinct(terms: Iterable[Product]) -> list[Product]:
    found: dict[frozenset[str], Product] = {}
    for term in terms:
        parts = {_key(part): part for part in term}
        found.setdefault(frozenset(parts), tuple(parts.values()))
        if len(found) > MAX_TERMS:
            raise HandfulError(f"The formula has more than {MAX_TERMS:,} terms. Use fewer.")
    return list(found.values())


def _key(part: Component) -> str:
    return part.name if isinstance(part.node, str) else part.name.replace(" ", "")


def _interact(left: list[Product], right: list[Product]) -> list[Product]:
    return _distinct(first + second for first in left for second in right)


def _cross(left: list[Product], right: list[Product]) -> list[Product]:
    return _distinct(left + right + _interact(left, right))


def _has_dot(node: Node) -> bool:
    return any(is_operation(part, DOT) for part in walk(node))


def _is_constant(node: Node) -> bool:
    return not _has_dot(node) and set(columns_in(node)) <= {"pi"}


def _summands(node: Node) -> list[tuple[str, Node]]:
    (_, first), *rest = operands(node, "+", "-")
    if is_operation(first, "-"):
        return [("-", first.arguments[0]), *rest]
    return [("", first), *rest]


def _inside(node: Node) -> Node:
    return node.arguments[0] if is_operation(node, BRACKETS) else node


@dataclass(frozen=True)
class _Reader:
    table: Table
    factors: Collection[str]
    others: Collection[str]
    """The columns that "." stands for."""

    def model(self, node: Node) -> tuple[list[Product], bool, list[RandomTerm]]:
        intercept, fixed, random = True, [], []
        for sign, part in _summands(node):
            if part in (0, 1):
                intercept = (part == 1) == (sign != "-")
            elif isinstance(bar := _inside(part), Operation) and bar.name in _BARS and sign != "-":
                if bar is part:
                    raise HandfulError('A random term goes in brackets, as in "y ~ x + (1 | id)".')
                random += self.random(*bar.arguments, correlated=bar.name == "|")
            else:
                fixed.append((sign, part))
        return self.sum(fixed), intercept, random

    def random(self, effects: Node, grouping: Node, *, correlated: bool) -> list[RandomTerm]:
        """Uncorrelated effects are a random term each."""
        terms, intercept, _ = self.model(effects)
        if not terms and not intercept:
            raise HandfulError('A random term needs an effect before its "|", as in "(1 | id)".')
        parts: list[tuple[tuple[Product, ...], bool]] = [(tuple(terms), intercept)]
        if not correlated:
            parts = [((), True)] if intercept else []
            parts += [((term,), False) for term in terms]
        found, groups = [], []
        for _, level in operands(grouping, "/"):
            groups += [self.column(part) for _, part in operands(level, ":")]
            found += [RandomTerm(*part, tuple(groups)) for part in parts]
        return found

    def sum(self, summands: list[tuple[str, Node]]) -> list[Product]:
        terms: list[Product] = []
        for sign, part in summands:
            named = self.product(part)
            if sign != "-":
                terms += named
                continue
            unwanted = {frozenset(map(_key, term)) for term in named}
            kept = [term for term in terms if frozenset(map(_key, term)) not in unwanted]
            if len(kept) == len(terms):
                text = _written(part, self.table)
                raise HandfulError(
                    f'"- {text}" removes a term that is not in the model. '
                    f"To subtract, write I(... - {text})."
                )
            terms = kept
        return _distinct(terms)

    def product(self, node: Node) -> list[Product]:
        if not is_operation(node, "*", "/", ":"):
            return self.power(node)
        first, *rest = parts = [part for _, part in operands(node, node.name)]
        if node.name == "/" and is_operation(first, "*"):
            return self.product(_divided_last(node, first))
        if any(map(_is_constant, parts)) or (node.name == "/" and not self.nests(parts)):
            return [(self.component(node),)]
        terms = self.product(first)
        for following in map(self.product, rest):
            if node.name == "/":
                outer = tuple(part for term in terms for part in term)
                terms = _distinct(terms + _interact([outer], following))
            else:
                terms = (_cross if node.name == "*" else _interact)(terms, following)
        return terms

    def nests(self, parts: list[Node]) -> bool:
        """Whether `a / b` puts b within a, rather than dividing."""
        is_factor = any(
            self.column(node) in self.factors or self.table.kind(node) == "label"
            if isinstance(node, str)
            else isinstance(node, Operation) and _ROLES.get(node.name) in ("factor", "ordered")
            for node in walk(parts[0])
        )
        if not is_factor and all(
            isinstance(p, str) and are_codes(self.table.column(p)) for p in parts
        ):
            outer, inner = map(spelling, parts[:2])
            raise HandfulError(
                f'"{outer} / {inner}" could nest one code within another, or divide them. To nest, '
                f'write "factor({outer}) / factor({inner})" or "(1 | {outer}/{inner})"; to divide, '
                f'"I({outer} / {inner})".',
                cell=Cell(column=outer),
                remedies=(Remedy("They are nested", {"categorical": [outer, inner]}),),
            )
        return is_factor

    def power(self, node: Node) -> list[Product]:
        """`(a + b + c)^2` is every pair, as in R. Any other power is arithmetic."""
        if not is_operation(node, "^"):
            return self.atom(node)
        base, exponent = node.arguments
        summands = _summands(_inside(base))
        is_sum = len(summands) > 1 and summands[1][0] == "+"
        if not (is_sum or _has_dot(base)) or any(_is_constant(part) for _, part in summands):
            return [(self.component(node),)]
        terms = single = self.sum(summands)
        for _ in range(_degree(exponent) - 1):
            terms = _cross(single, terms)
        return terms

    def atom(self, node: Node) -> list[Product]:
        if is_operation(node, DOT):
            return [(Component(name, name),) for name in self.others]
        if is_operation(node, "surface"):
            return self.surface(node)
        if is_operation(node, *_ROLES):
            return [(self.with_role(_ROLES[node.name], node),)]
        if is_operation(node, BRACKETS):
            summands = _summands(node.arguments[0])
            if summands[0][0] != "-" and not any(_is_constant(p) for _, p in summands):
                return self.sum(summands)
        return [(self.component(node),)]

    def with_role(self, role: Role, call: Operation) -> Component:
        if len(call.arguments) != 1 + (role == "poly"):
            usage = "poly(x, 2); for several columns use surface(a, b)"
            raise HandfulError(
                f'"{call.text}" should read {usage if role == "poly" else role + "(x)"}.'
            )
        name, node, *_ = self.component(call.arguments[0])
        if role == "poly":
            degree = _degree(call.arguments[1])
            return Component(f"poly({name}, {degree})", node, role, degree)
        if role in ("center", "scale"):
            return Component(f"{role}({name})", node, role)
        if not isinstance(node, str):
            raise HandfulError(f'{role}() takes the name of a column, not "{name}".')
        return Component(name, node, role)

    def surface(self, call: Operation) -> list[Product]:
        """A full quadratic: each variable, its square, and the product of each pair."""
        parts = [self.component(argument) for argument in call.arguments]
        squares = []
        for name, node, *_ in parts:
            text = f"{name}^2" if isinstance(node, str) else f"({name})^2"
            squares.append(Component(text, Operation("^", (node, 2.0), text)))
        return _distinct([*((part,) for part in parts + squares), *combinations(parts, 2)])

    def component(self, written: Node) -> Component:
        node = arithmetic(written, self.table)
        if not columns_in(node):
            raise HandfulError(f'The term "{spelling(written)}" names no column.')
        return Component(node if isinstance(node, str) else spelling(written), node)

    def column(self, node: Node) -> str:
        parts = [part for term in self.product(node) for part in term]
        if len(parts) != 1 or not isinstance(name := parts[0].node, str):
            raise HandfulError(f'After "|" comes the name of a column, not "{spelling(node)}".')
        return name


def _divided_last(quotient: Operation, product: Operation) -> Operation:
    """`a * b / 1000` crosses a with b/1000."""
    others, last = product.arguments
    text = spelling(last) + quotient.text[len(product.text) :]
    for _, divisor in operands(quotient, "/")[1:]:
        last = Operation("/", (last, divisor), text)
    return Operation("*", (others, last), quotient.text)


def _degree(node: Node) -> int:
    if is_operation(node, "==") and node.arguments[0] == "degree":
        node = node.arguments[1]
    if not isinstance(node, float) or node not in range(1, MAX_DEGREE + 1):
        raise HandfulError(
            f'A degree is a whole number from 1 to {MAX_DEGREE}, not "{spelling(node)}".'
        )
    return int(node)
