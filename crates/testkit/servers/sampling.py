"""A modern-era server on the official Python SDK that asks for completions."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer, Resolve, Sample
from mcp.types import (
    CreateMessageResult,
    CreateMessageResultWithTools,
    SamplingMessage,
    TextContent,
    Tool,
    ToolChoice,
    ToolResultContent,
    ToolUseContent,
)

server = MCPServer("sampling")

ADD = Tool(
    name="add",
    description="Add two numbers",
    input_schema={
        "type": "object",
        "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
        "required": ["a", "b"],
    },
)


def question(prompt: str) -> SamplingMessage:
    return SamplingMessage(role="user", content=TextContent(text=prompt))


def plain(prompt: str) -> Sample:
    return Sample([question(prompt)], max_tokens=40, system_prompt="Be brief.")


@server.tool()
def complete(
    prompt: str, reply: Annotated[CreateMessageResult, Resolve(plain)]
) -> dict[str, object]:
    """Ask the client's model."""
    return reply.model_dump(by_alias=True, exclude_none=True)


def first_turn(prompt: str) -> Sample:
    required = ToolChoice(mode="required")
    return Sample([question(prompt)], max_tokens=200, tools=[ADD], tool_choice=required)


FirstReply = Annotated[CreateMessageResultWithTools, Resolve(first_turn)]


def sums(reply: CreateMessageResultWithTools) -> dict[str, int]:
    calls = [use for use in reply.content_as_list if isinstance(use, ToolUseContent)]
    return {call.id: call.input["a"] + call.input["b"] for call in calls}


def second_turn(prompt: str, first: FirstReply) -> Sample:
    messages = [
        question(prompt),
        SamplingMessage(role="assistant", content=first.content),
        SamplingMessage(
            role="user",
            content=[
                ToolResultContent(tool_use_id=id, content=[TextContent(text=str(n))])
                for id, n in sums(first).items()
            ],
        ),
    ]
    none = ToolChoice(mode="none")
    return Sample(messages, max_tokens=40, tools=[ADD], tool_choice=none)


@server.tool()
def tool_round(
    prompt: str,
    first: FirstReply,
    second: Annotated[CreateMessageResultWithTools, Resolve(second_turn)],
) -> dict[str, object]:
    """Have the model call `add`, and then answer from the result."""
    reply = second.model_dump(by_alias=True, exclude_none=True)
    return {"sums": list(sums(first).values()), "reply": reply}


server.run("stdio")
