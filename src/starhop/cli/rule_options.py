"""A request's rules as options."""

import re
from collections.abc import Callable
from typing import Annotated, Any

import typer

from starhop.catalogue.request import RULES, Rule
from starhop.cli.option_groups import option_group
from starhop.errors import SettingsError

_CONDITION = re.compile(r"(.+?)\s*(>=|<=|!=|=)\s*(.*)", re.DOTALL)
_KINDS: dict[str, tuple[Any, str | None]] = {
    "flag": (bool, None),
    "ids": (list[str], "ID"),
    "names": (list[str], "NAME"),
    "columns": (list[str], "COLUMN"),
    "price": (float, "PRICE"),
    "count": (int, "N"),
    "dial": (float, "0..1"),
    "where": (list[str], "COLUMN=VALUE"),
    "boosts": (list[str], "COLUMN=VALUE:FACTOR"),
    "pins": (list[str], "ID:POSITION"),
}


def _where(texts: list[str], option: str = "--where") -> dict[str, Any]:
    """Several values of one column are alternatives."""
    values: dict[str, list[Any]] = {}
    bounds: dict[str, dict[str, Any]] = {}
    for text in texts:
        if not (match := _CONDITION.fullmatch(text)):
            raise SettingsError(f"{option} is written COLUMN=VALUE, or with !=, >= or <=, and not {text!r}.")
        column, sign, value = match.groups()
        typed = {"true": True, "false": False}.get(value, value)
        if sign == "=":
            values.setdefault(column, []).append(typed)
        elif sign == "!=":
            bounds.setdefault(column, {}).setdefault("not", []).append(typed)
        else:
            bounds.setdefault(column, {})["min" if sign == ">=" else "max"] = _number(
                float, value, option, text
            )
    for column in values.keys() & bounds.keys():
        raise SettingsError(f"{option} takes either values or limits for {column}, and not both.")
    return {**values, **bounds}


def _boost(text: str) -> dict[str, Any]:
    condition, _, factor = text.rpartition(":")
    boost = {"factor": _number(float, factor, "--boost", text)}
    if condition.startswith("id=") or not _CONDITION.fullmatch(condition):
        return {**boost, "id": condition.removeprefix("id=")}
    return {**boost, "where": _where([condition], "--boost")}


def _pin(text: str) -> dict[str, Any]:
    item, _, position = text.rpartition(":")
    return {"id": item, "position": _number(int, position, "--pin", text)}


def _number(kind: Callable[[str], float], number: str, option: str, text: str) -> float:
    try:
        return kind(number)
    except ValueError:
        example = {"--where": "stock>=1", "--boost": "brand=Acme:2", "--pin": "85123A:1"}[option]
        raise SettingsError(f"{option} {text} must end in a number, as in {example}.") from None


def _request(given: dict[str, Any]) -> dict[str, Any]:
    parsers: dict[str, Callable[[list[str]], Any]] = {
        "where": _where,
        "boost": lambda texts: [*map(_boost, texts)],
        "pin": lambda texts: [*map(_pin, texts)],
    }
    return {name: parsers[name](value) if name in parsers else value for name, value in given.items()}


def _annotation(rule: Rule) -> Any:
    kind, metavar = _KINDS[rule.kind]
    ending = " Repeatable." if kind == list[str] else ""
    option = typer.Option(rule.option, metavar=metavar, help=rule.meaning + ending)
    return Annotated[kind | None, option]


with_rules = option_group("request", {name: _annotation(rule) for name, rule in RULES.items()}, _request)
