import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** The checkout. */
export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Resolves to a listening server, or to undefined if the address is taken. */
async function tryListening(...address) {
  const server = createServer().listen(...address);
  try {
    await once(server, "listening");
    return server;
  } catch (error) {
    if (error.code !== "EADDRINUSE") throw error;
  }
}

/**
 * It is below those that the kernel hands out, and a socket named after it keeps other tests from
 * choosing it while this process lasts.
 */
export async function freePort() {
  for (;;) {
    const port = 20_000 + Math.floor(Math.random() * 10_000);
    const claim = (await tryListening(`\0cos-test-port-${port}`))?.unref();
    const server = claim && (await tryListening(port, "127.0.0.1"));
    if (!server) continue;
    await once(server.close(), "close");
    return port;
  }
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
