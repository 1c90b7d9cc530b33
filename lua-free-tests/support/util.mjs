import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** The checkout. */
export const root = fileURLToPath(new URL("../..", import.meta.url));

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Resolves to the first truthy result of `check`. An error from it ends the wait. */
export async function until(check, what = String(check), timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await sleep(20);
  }
}

let scratch;

/** A new empty folder, removed when this process ends. */
export function tempFolder() {
  if (!scratch) {
    scratch = mkdtempSync(join(tmpdir(), "cos-"));
    process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
  }
  return mkdtempSync(`${scratch}/`);
}

/** Writes { path: text or bytes } into a new folder called `name`, and returns its path. */
export function writeFolder(name, files) {
  const folder = join(tempFolder(), name);
  mkdirSync(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}
