"""The page's own words for options and for messages that name them."""

import re
from collections.abc import Mapping

from handful.app.spelling import respelled
from handful.core.form import Ask
from handful.core.registry import commands
from handful.core.verb import Verb

SHARED = {
    "method": Ask("Method"),
    "measure": Ask("What to measure"),
    "null": Ask("Value to test against"),
    "alternative": Ask(
        "Direction of the test",
        choices={"two-sided": "Two-sided", "less": "Less", "greater": "Greater"},
        hint="Choose one side only if you chose it before you saw the data.",
    ),
    "confidence_level": Ask("Confidence level", hint="Between 0 and 1."),
    "exact": Ask("Count every permutation", blank="If it is quick", hint=""),
    "n_resamples": Ask("Number of draws"),
    "rng": Ask("Random seed", hint="A whole number. The usual seed is fixed, so reruns agree."),
    "missing": Ask(
        "Rows with a missing value",
        choices={"drop": "Leave them out, and say so", "raise": "Stop"},
        hint="",
    ),
    "where": Ask("Keep only rows where", example="dose > 0 and sex == 'F'", hint=""),
    "by": Ask("Answer separately for each", hint=""),
    "adjust": Ask("Adjustment for multiple comparisons"),
    "order": Ask("Order of the groups", hint="Tick them in order. The first is the baseline."),
    "count": Ask("Column of counts"),
    "independent": Ask("The rows are independent", hint="Whatever the other columns suggest."),
    "pair": Ask("Column of subjects"),
    "unit": Ask("Column that replicates share"),
    "paired": Ask("Same subjects in each group"),
    "block": Ask("Blocks or strata"),
    "known_sd": Ask("Known SD"),
    "margin": Ask("Equivalence margin"),
    "anova": Ask("Analysis of variance"),
    "predict": Ask("Predict at", example="dose=1,2,4", hint="A line for each column."),
    "pilot": Ask("Pilot data", hint="Earlier values, or a summary such as n=8,mean=4.2,sd=1.1."),
    "categorical": Ask("Treat as categories"),
    "ordered": Ask("Ordered categories"),
    "success": Ask("Outcome to count"),
    "covariates": Ask("Adjust for"),
    "min_leaf": Ask("Fewest rows in a leaf", hint="For trees."),
    "max_depth": Ask("Greatest depth"),
    "n_trees": Ask("Number of trees"),
    "header": Ask("Header row"),
    "cells": Ask("Range of cells"),
    "transpose": Ask("Cases run across"),
    "grouped": Ask("Names across the top are groups"),
    "skip_rows": Ask("Rows left out"),
    "keep_rows": Ask("Rows to keep"),
    "missing_values": Ask("Marks for a missing value"),
    "not_missing": Ask("Labels that are not missing"),
    "decimal": Ask("Decimal mark", choices={".": "Point", ",": "Comma"}, hint=""),
    "title": Ask("Title", hint=""),
    "xlabel": Ask("Label of the x axis", hint=""),
    "ylabel": Ask("Label of the y axis", hint=""),
    "error_bars": Ask(
        "Error bars", choices={"sd": "SD", "sem": "SEM", "ci": "Confidence interval"}, hint=""
    ),
    "brackets": Ask("Brackets with p-values", hint=""),
    "log_axis": Ask(
        "Log scale", choices={"y": "y axis", "x": "x axis", "xy": "Both"}, blank="No", hint=""
    ),
    "panel": Ask("Panel", blank="Main", hint=""),
    "size": Ask("Size in mm", example="89 or 89x70", hint=""),
    "caption": Ask("Caption in the download", hint=""),
    "cross_check": Ask("Cross-check", hint="Other suitable methods, and whether one row decides"),
    "audit": Ask("Audit", hint="How often this method is right on data like these"),
    "bayes_factor": Ask("Bayes factor", hint="How far the data shift belief"),
}
"""For options that many verbs have."""

_FOR_PROGRAMMERS = re.compile(r"[^.]*\b(Python|NumPy|SciPy|pandas)\b[^.]*\.\s*")
_PROPER_NAMES = {
    "fdr": "False discovery rate",
    "games-howell": "Games-Howell",
    "holm-sidak": "Holm-Sidak",
    "t3": "Dunnett's T3",
    "lad": "Least absolute deviations",
    "theil-sen": "Theil-Sen",
}
_ANSWERS = {"True": "yes", "False": "no"}
_REWORDED = {
    r"\bgive (“[^.]+?”) as\b": r"set \1 to",
    r"\bGive (“[^.]+?”) as\b": r"Set \1 to",
    r"see to_frame\(\).*": "download the tables for all of them.",
}


def plain(name: str) -> str:
    """A name such as "min_leaf" as words."""
    words = _PROPER_NAMES.get(name, name).replace("_", " ")
    return words[:1].upper() + words[1:]


def label_of(option: str) -> str:
    return SHARED[option].question if option in SHARED else plain(option)


def title_of(verb: Verb) -> str:
    return (verb.form and verb.form.title) or plain(verb.name)


def in_page_words(text: str, labels: Mapping[str, str] | None = None) -> str:
    """A message, with each option called by the label of its control."""

    def spell(name: str, value: str | None) -> str:
        verbs = {verb.name: title_of(verb) for verb in commands()}
        label = f"“{verbs.get(name) or (labels or {}).get(name) or label_of(name)}”"
        return label if value is None else f"{label} as {_ANSWERS.get(value, value)}"

    text = respelled(text, spell)
    for pattern, words in _REWORDED.items():
        text = re.sub(pattern, words, text)
    return text


def hint_of(meaning: str) -> str:
    """A docstring names the verb's other options, even where a verb has the same name."""
    return respelled(_FOR_PROGRAMMERS.sub("", meaning), lambda name, _: f"“{label_of(name)}”")
