"""Options that several commands take together, and receive as one mapping."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Command = Callable[..., None]


def option_group(
    group: str, annotations: Mapping[str, Any], parse: Callable[[dict[str, Any]], Any] = dict
) -> Callable[[Command], Command]:
    """Replace a command's parameter `group` by these options, and pass it those that the user gave."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapped(**arguments: Any) -> None:
            given = {name: arguments.pop(name, None) for name in annotations}
            command(
                **arguments, **{group: parse({name: one for name, one in given.items() if one is not None})}
            )

        options = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in annotations.items()
        ]
        return with_parameters(wrapped, group, options)

    return decorate


def with_parameters(command: Command, replaced: str, added: Iterable[inspect.Parameter]) -> Command:
    """Show Typer these parameters in place of one."""
    signature = inspect.signature(command, eval_str=True)
    parameters = [*(one for one in signature.parameters.values() if one.name != replaced), *added]
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
