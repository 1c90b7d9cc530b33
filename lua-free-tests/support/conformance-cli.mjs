// Runs MCP's conformance program on Node.js 20 too. It imports fs.globSync(), of Node.js 22, but
// calls that only for its reports.
import * as fs from "node:fs";
import { register } from "node:module";

const moduleOf = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

if (!fs.globSync) {
  const url = moduleOf('export * from "node:fs"; export const globSync = undefined;');
  register(
    moduleOf(`export const resolve = (name, context, next) =>
      name === "fs" && context.parentURL.includes("/conformance/dist/")
        ? { url: ${JSON.stringify(url)}, shortCircuit: true }
        : next(name, context);`),
  );
}
await import("../../node_modules/@modelcontextprotocol/conformance/dist/index.js");
