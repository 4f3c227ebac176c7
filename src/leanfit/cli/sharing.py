"""Let commands share whole groups of options, which Typer reads only from signatures."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

Command: TypeAlias = Callable[..., None]


def using(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Replace each named parameter of a command with the parameters of its group.

    The command receives what the group makes of its options. The first group's options are the
    least used, and come last in the help.
    """

    def spread(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @wraps(command)
        def gathered(**options: Any) -> None:
            for name, group in groups.items():
                options[name] = group(**{member: options.pop(member) for member in members[name]})
            command(**options)

        parameters = [
            member.replace(kind=member.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for member in members.get(name, {name: own}).values()
        ]
        first = next(iter(members.values()))
        parameters.sort(
            key=lambda member: member.name in first and member.default is not member.empty
        )
        gathered.__dict__["__signature__"] = inspect.Signature(parameters)
        gathered.__annotations__ = {member.name: member.annotation for member in parameters}
        return gathered

    return spread
