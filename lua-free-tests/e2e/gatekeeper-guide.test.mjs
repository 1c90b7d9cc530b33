// Follows "Writing one" in docs/gatekeepers.md, with the page's own files, commands and output.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { cleanEnv, freePort, root, startCos, until, writeFolder } from "../support/cos.mjs";

const port = await freePort();
const guide = readFileSync(join(root, "docs/gatekeepers.md"), "utf8")
  .split(/^## /m)
  .find((section) => section.startsWith("Writing one"))
  .replaceAll("9000", port);

const blocksOf = (languages) =>
  [...guide.matchAll(new RegExp(`^\`\`\`(?:${languages})\n(.*?)^\`\`\``, "gms"))].map(
    ([, text]) => text,
  );

/** Runs the commands of a transcript in one shell, and compares the rest with their output. */
async function replay(transcript, options) {
  const lines = transcript.replaceAll("\\\n", "").split(/^/m);
  const commands = lines.filter((line) => line.startsWith("$ ")).map((line) => line.slice(2));
  const shell = ["-e", "-o", "pipefail", "-c", commands.join("")];
  const { stdout } = await promisify(execFile)("bash", shell, options).catch((error) =>
    assert.fail(error.message + error.stdout),
  );
  assert.equal(stdout, lines.filter((line) => !line.startsWith("$ ")).join(""));
}

test("the guide to writing a gatekeeper works as written", async (t) => {
  const files = blocksOf("js|ts").map((text) => [/^\/\/ (\S+)/.exec(text)[1], text]);
  const cwd = writeFolder("checkout", Object.fromEntries(files));
  for (const name of ["node_modules", "control"]) symlinkSync(join(root, name), join(cwd, name));
  const [build, tryOut, ...more] = blocksOf("console");
  assert.deepEqual(more, []);
  await replay(build, { cwd, env: { ...cleanEnv, npm_config_offline: "true" } });

  const [serve, run] = blocksOf("sh")[0].split("\n");
  const service = spawn("bash", ["-c", `exec ${serve}`], { cwd, stdio: "inherit" });
  t.after(() => service.kill());
  const settings = /^(.*) make run$/.exec(run)[1].replaceAll("$PWD", cwd).split(" ");
  const cos = await startCos({ env: Object.fromEntries(settings.map((pair) => pair.split("="))) });
  t.after(() => cos.stop());
  await until(() => fetch(`http://127.0.0.1:${port}`).catch(() => false), "the service");

  mkdirSync(join(cwd, "build"));
  symlinkSync(cos.bin, join(cwd, "build/bin"));
  await replay(tryOut, { cwd, env: { ...cos.env, no_proxy: "127.0.0.1" } });
});
