"""A host on the official Python SDK, for a gateway in front of `every` and `modern`.

The arguments are the client's mode, then the gateway's command line. It prints what it got as JSON.
"""

import json
import os
import sys

import anyio
import mcp_types as types
from mcp import Client, StdioServerParameters


async def elicit(context: object, params: object) -> types.ElicitResult:
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def sample(context: object, params: object) -> types.CreateMessageResult:
    content = types.TextContent(type="text", text="Sampled by the host")
    return types.CreateMessageResult(role="assistant", content=content, model="own")


async def roots(context: object) -> types.ListRootsResult:
    return types.ListRootsResult.model_validate({"roots": [{"uri": "file:///project"}]})


async def main() -> None:
    mode, command, *args = sys.argv[1:]
    gateway = StdioServerParameters(command=command, args=args, env=dict(os.environ))
    async with Client(
        gateway,
        mode=mode,
        elicitation_callback=elicit,
        sampling_callback=sample,
        list_roots_callback=roots,
    ) as client:
        tools = await client.list_tools()
        resources = await client.list_resources()
        links = await client.call_tool("mcp_every_get_resource_links", {"count": 2})
        link = next(it for it in links.content if isinstance(it, types.ResourceLink))
        prompt = types.PromptReference(type="ref/prompt", name="completable-prompt")
        results = {
            "tools": tools,
            "resource": await client.read_resource(str(resources.resources[0].uri)),
            "link": await client.read_resource(str(link.uri)),
            "templates": await client.list_resource_templates(),
            "prompt": await client.get_prompt("args-prompt", {"city": "Oslo"}),
            "completion": await client.complete(
                prompt, {"name": "department", "value": "E"}
            ),
            "legacy question": await client.call_tool(
                "mcp_every_trigger_elicitation_request"
            ),
            "modern question": await client.call_tool("mcp_modern_greet"),
            "sampling": await client.call_tool(
                "mcp_every_trigger_sampling_request", {"prompt": "Hello"}
            ),
            "roots": await client.call_tool("mcp_every_get_roots_list"),
        }
        said = {name: result.model_dump_json() for name, result in results.items()}
        print(json.dumps({**said, "instructions": client.instructions}))


anyio.run(main)
