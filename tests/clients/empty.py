"""A server on the official Python MCP SDK with one tool that does nothing, for a benchmark to compare with.

It prints its URL, and serves until it is ended.
"""

import socket

import uvicorn
from mcp.server import MCPServer

server = MCPServer("empty", log_level="ERROR")


@server.tool()
async def get_health() -> dict[str, str]:
    return {}


listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
app = server.streamable_http_app(stateless_http=True, json_response=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
