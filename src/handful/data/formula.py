"""The one grammar of formulas, expressions and conditions. It needs no table, and runs nothing.

From the loosest operator to the tightest: `~`, `,`, `|`, `or`, `and`, `not`, comparisons and `in`,
`+ -`, `* / %`, `:`, a sign, `^`. What a tree means is for its reader to say: `expression` reads
arithmetic, `modelling.terms` a model's terms, and `condition` a choice of rows.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeGuard

from handful.core.errors import HandfulError

MAX_FORMULA_LENGTH = 10_000
MAX_NESTING = 40

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
FACTOR_CALLS = ("C", "factor", "as.factor")
BRACKETS, QUOTED, DOT = "()", "''", "."


class Operation(NamedTuple):
    """An operator, or a function in lower case, applied to its arguments.

    `BRACKETS` holds what they enclose, `QUOTED` the text between quotes, and `DOT` nothing.
    """

    name: str
    arguments: "tuple[Node, ...]"
    text: str
    """As it was written."""


Node: TypeAlias = Operation | str | float
"""An operation, a name, or a constant."""


class Token(NamedTuple):
    kind: Literal["name", "word", "quoted", "number", "symbol"]
    """A name is known to be a column's; a word may also be a function, a parameter or `and`."""
    text: str
    start: int
    end: int


_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?!\w)"
_TOKEN = re.compile(
    r"""`(?P<name>[^`]*)`|(?P<quoted>"[^"]*"|'[^']*')"""
    rf"|(?P<number>{_NUMBER})|(?P<word>\w[\w.]*)"
    r"|(?P<symbol>\*\*|%%|%in%|[=!<>]=|&&|\|\||[-+*/%^()\[\],:~.|&!=<>])"
)
_SYNONYMS = {"**": "^", "%%": "%", "%in%": "in", "=": "==", "&": "and", "&&": "and", "!": "not"}
_KEYWORDS = ("and", "or", "not", "in")
_LEVELS = (
    ("~",),
    (",",),
    ("|", "||"),
    ("or",),
    ("and",),
    (*COMPARISONS, "in", "not in"),
    ("+", "-"),
    ("*", "/", "%"),
    (":",),
    (),
    ("^",),
)
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols}
_SIGN = _LEVELS.index(())


def parse_tree(text: str, names: Sequence[str] = ()) -> Node:
    """The tree of a formula. Given the columns' `names`, `Weight (mg)` needs no backquotes.

    >>> parse_tree("y ~ x + (1 | a/b)").arguments[1].arguments[1].text
    '(1 | a/b)'
    """
    return _Parser(text, tokenize(text, names)).whole()


def is_operation(node: Node, *names: str) -> TypeGuard[Operation]:
    return isinstance(node, Operation) and node.name in names


def walk(node: Node) -> Iterator[Node]:
    """Every node, from left to right. A long sum is too deep for recursion."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Operation):
            waiting += node.arguments[::-1]


def operands(node: Node, *symbols: str) -> list[tuple[str, Node]]:
    """The parts of a run such as `a + b - c`, each with the symbol before it."""
    parts = []
    while is_operation(node, *symbols) and len(node.arguments) == 2:
        parts.append((node.name, node.arguments[1]))
        node = node.arguments[0]
    return [("", node), *parts[::-1]]


def spelling(node: Node) -> str:
    if isinstance(node, Operation):
        return node.text
    return node if isinstance(node, str) else f"{node:.15g}"


def tokenize(text: str, names: Sequence[str] = ()) -> list[Token]:
    if len(text) > MAX_FORMULA_LENGTH:
        raise HandfulError(f"The formula is longer than {MAX_FORMULA_LENGTH:,} characters.")
    lowered = "".join(c if len(c.lower()) > 1 else c.lower() for c in text)
    odd = [n for n in names if n and not n.isidentifier() and not re.fullmatch(_NUMBER, n)]
    odd = sorted((n for n in odd if n.lower() in lowered or n in text), key=len, reverse=True)
    tokens: list[Token] = []
    at = 0
    while at < len(text):
        if text[at].isspace():
            at += 1
            continue
        tokens.append(_odd_name(text, lowered, at, odd) or _token(text, at))
        at = tokens[-1].end
    return tokens


def _odd_name(text: str, lowered: str, at: int, names: list[str]) -> Token | None:
    for name in names:
        end = at + len(name)
        spelled = lowered.startswith(name.lower(), at) or text.startswith(name, at)
        if spelled and not (name[-1].isalnum() and re.match(r"\w", text[end : end + 1])):
            return Token("name", text[at:end], at, end)
    return None


def _token(text: str, at: int) -> Token:
    if not (found := _TOKEN.match(text, at)):
        raise HandfulError(
            f'"{text[at]}" is not allowed in a formula, which may hold column names, numbers, '
            "+ - * / ^ and functions such as log."
        )
    kind = found.lastgroup or ""
    word = _SYNONYMS.get(found[kind], found[kind]) if kind == "symbol" else found[kind]
    return Token(kind, word[1:-1] if kind == "quoted" else word, at, found.end())  # type: ignore[arg-type]


class _Parser:
    """Precedence climbing."""

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text, self.tokens, self.at = text, tokens, 0

    def whole(self) -> Node:
        node = self.expression(0, 0)
        if self.at < len(self.tokens):
            raise self.unexpected()
        return node

    def expression(self, level: int, depth: int) -> Node:
        """The longest expression whose operators bind at least as tightly as `level`."""
        if depth > MAX_NESTING:
            raise HandfulError(f"The formula is nested more than {MAX_NESTING} deep.")
        first = self.at
        node = self.prefixed(depth)
        while (binding := _PRECEDENCE.get(symbol := self.operator(), -1)) >= level:
            self.at += len(symbol.split())
            if symbol == "^":  # it binds to the right
                right = self.expression(_SIGN, depth + 1)
            else:
                right = self.expression(binding + 1, depth)
            node = self.operation(symbol, (node, right), first)
        return node

    def operator(self) -> str:
        return "not in" if self.peek() == "not" and self.peek(1) == "in" else self.peek()

    def prefixed(self, depth: int) -> Node:
        first = self.at
        if sign := self.take("+", "-"):
            operand = self.expression(_SIGN, depth + 1)
            return self.operation("-", (operand,), first) if sign == "-" else operand
        if self.at + 1 < len(self.tokens) and self.peek(1) in ("", "(", "not") and self.take("not"):
            return self.operation("not", (self.expression(_PRECEDENCE["=="], depth + 1),), first)
        if opening := self.take("(", "["):
            inner = self.enclosed(")" if opening == "(" else "]", depth)
            return self.operation(BRACKETS, (inner,), first)
        return self.operation(DOT, (), first) if self.take(".") else self.leaf(depth)

    def leaf(self, depth: int) -> Node:
        first = self.at
        if first == len(self.tokens) or self.tokens[first].kind == "symbol":
            raise self.unexpected()
        kind, text, *_ = self.tokens[first]
        self.at += 1
        if kind == "quoted":
            return self.operation(QUOTED, (text,), first)
        if kind == "word" and self.take("("):
            arguments = operands(self.enclosed(")", depth), ",")
            return self.operation(text.lower(), tuple(part for _, part in arguments), first)
        while self.at < len(self.tokens) and self.continues_name():
            self.at += 1
        if self.at > first + 1:
            return self.since(first)
        return float(text) if kind == "number" else text

    def continues_name(self) -> bool:
        """Words side by side are one name, as in `body weight` or `week 2`."""
        return self.tokens[self.at].kind in ("word", "name", "number") and not self.peek()

    def enclosed(self, closing: str, depth: int) -> Node:
        node = self.expression(_PRECEDENCE[","], depth + 1)
        if self.at == len(self.tokens):
            raise HandfulError(f'The brackets in "{self.text[:200]}" do not match.')
        if not self.take(closing):
            raise self.unexpected()
        return node

    def operation(self, name: str, arguments: tuple[Node, ...], first: int) -> Operation:
        return Operation(name, arguments, self.since(first))

    def since(self, first: int) -> str:
        return self.text[self.tokens[first].start : self.tokens[self.at - 1].end]

    def peek(self, ahead: int = 0) -> str:
        """The symbol or keyword that comes next, or "" if something else does."""
        for kind, text, *_ in self.tokens[self.at + ahead : self.at + ahead + 1]:
            if kind == "symbol" or (kind == "word" and text.lower() in _KEYWORDS):
                return text.lower()
        return ""

    def take(self, *symbols: str) -> str:
        found = self.peek() if self.peek() in symbols else ""
        self.at += bool(found)
        return found

    def unexpected(self) -> HandfulError:
        if self.peek() == ")" and self.text.count("(") != self.text.count(")"):
            return HandfulError(f'The brackets in "{self.text[:200]}" do not match.')
        ended = self.at >= len(self.tokens)
        problem = "ends too soon" if ended else f'has a stray "{self.tokens[self.at].text}"'
        return HandfulError(f'The formula "{self.text[:200]}" {problem}.')
