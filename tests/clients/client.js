// The official TypeScript MCP client, for a test to drive.
// Usage: client.js URL (with GAR_TOKEN set), or client.js COMMAND ARGUMENT...
// It prints the list of tools, then the result of each call on standard input, one to a line.
import { createInterface } from 'node:readline'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'

const [server, ...args] = process.argv.slice(2)
const client = new Client({ name: 'gar-test', version: '1' })
await client.connect(args.length > 0
  ? new StdioClientTransport({ command: server, args })
  : new StreamableHTTPClientTransport(new URL(server), {
    requestInit: { headers: { Authorization: `Bearer ${process.env.GAR_TOKEN}` } }
  }))

console.log(JSON.stringify(await client.listTools()))
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))))
}
await client.close()
