// The official TypeScript client on `pifoxctl mcp`. It prints what it saw, as JSON.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { command: [command, ...args], mode, url, expression } = JSON.parse(process.argv[1]);
const client = new Client(
  { name: "typescript", version: "1" },
  { versionNegotiation: { mode } },
);
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
const call = (name, given) => client.callTool({ name, arguments: given });
const names = (tools) => tools.map((tool) => tool.name);
const seen = {
  revision: client.getNegotiatedProtocolVersion(),
  tools: names((await client.listTools()).tools),
  page: (await call("camofox_create_tab", { url })).content[0].text,
  blocks: (await call("camofox_snapshot", {})).content.map((block) => block.type),
  value: (await call("camofox_evaluate", { expression })).structuredContent.result,
  failed: (await call("camofox_click", { ref: "e999" })).isError,
};
await client.close();
console.log(JSON.stringify(seen));
