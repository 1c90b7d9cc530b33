// The files in deploy/recipes, with a test's own addresses in place of the examples.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./util.mjs";

/** The text of a recipe's file after each { old: new }, in order. Every `old` must be there. */
export function recipe(path, changes) {
  let text = readFileSync(join(root, "deploy/recipes", path), "utf8");
  for (const [old, replacement] of Object.entries(changes)) {
    assert.ok(text.includes(old), `${path} has no ${old}`);
    text = text.replaceAll(old, () => replacement);
  }
  return text;
}

/** A recipe's nginx.conf, for the `http` block of deploy/nginx.conf.in. */
export const nginxRecipe = (name, changes) =>
  recipe(`${name}/nginx.conf`, { "unix:/var/lib/cos/link.sock": "@LINK@", ...changes });

/** For startCos's `nginx`: adds servers beside its own. */
export const withServers =
  (...servers) =>
  (template) =>
    template.replace(/\}\s*$/, () => `${servers.join("\n")}}`);

/** A server that stands for a proxy in front of ours. `changes` replace its settings, or add to them. */
export function frontProxy(listen, changes = {}) {
  const settings = {
    proxy_pass: "http://127.0.0.1:@PORT@",
    proxy_http_version: "1.1",
    "proxy_set_header Host": "$http_host",
    "proxy_set_header Upgrade": "$http_upgrade",
    "proxy_set_header Connection": "$http_connection",
    ...changes,
  };
  const lines = Object.entries(settings).map((setting) => `${setting.join(" ")};`);
  return `server { listen 127.0.0.1:${listen}; location / { ${lines.join("\n")} } }`;
}
