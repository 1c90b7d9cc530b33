// Loads a TypeScript module of the product into the test's own process.
import { join } from "node:path";
import { buildSync } from "esbuild";
import { root } from "./util.mjs";

export function importSource(path) {
  const entryPoints = [join(root, path)];
  const { outputFiles } = buildSync({
    entryPoints,
    format: "esm",
    target: "es2022",
    bundle: true,
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}
