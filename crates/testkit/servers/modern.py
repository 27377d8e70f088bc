"""A modern-era server on the official Python SDK. A port as argument selects HTTP."""

import sys
from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("modern")


class Person(BaseModel):
    name: str


def ask_name() -> Elicit[Person]:
    return Elicit("Who are you?", Person)


@server.tool()
def greet(person: Annotated[Person, Resolve(ask_name)]) -> str:
    """Ask for a name, and greet it."""
    return f"Hello, {person.name}"


def unlocked() -> str:
    """Exists only after `unlock`."""
    return "here"


@server.tool()
async def unlock(context: Context) -> str:
    """Add a tool, and announce it."""
    server.add_tool(unlocked)
    await context.notify_tools_changed()
    return "done"


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run("stdio")
