"""The official Python MCP client, for a test to drive.

Usage: client.py URL (with GAR_TOKEN set), or client.py COMMAND ARGUMENT...
It prints the list of tools, then the result of each call on standard input, one to a line.
"""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel


def connect(server: str, *args: str) -> Client:
    if args:
        return Client(StdioServerParameters(command=server, args=list(args)))
    headers = {"Authorization": f"Bearer {os.environ['GAR_TOKEN']}"}
    http = httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False)
    return Client(streamable_http_client(server, http_client=http))


def show(result: BaseModel) -> None:
    print(result.model_dump_json(by_alias=True, exclude_none=True), flush=True)


async def main() -> None:
    async with connect(*sys.argv[1:]) as client:
        show(await client.list_tools())
        while line := await asyncio.to_thread(sys.stdin.readline):
            call = json.loads(line)
            show(await client.call_tool(call["name"], call["arguments"]))


asyncio.run(main())
