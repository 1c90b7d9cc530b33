// A long audit log, written straight into a stack's Redis.
import { spawnSync } from "node:child_process";

/** Adds `count` entries, 1 ms apart from `from` on, as `entryAt(index)` says. Returns their ids. */
export function fillAudit(cos, count, entryAt, from = Date.now() - 86_400_000) {
  const ids = [];
  const commands = Array.from({ length: count }, (_, index) => {
    const entry = { time: from + index, ...entryAt(index) };
    ids.push(`${String(entry.time).padStart(15, "0")}-000000-deadbeef`);
    const log = entry.event === "observation" ? "reads" : "changes";
    const words = ["ZADD", `cos:{audit}:${log}`, "0", `${ids[index]} ${JSON.stringify(entry)}`];
    return `*4\r\n${words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join("")}`;
  });
  const input = commands.join("");
  const { status, stdout } = spawnSync("redis-cli", ["-s", cos.redisSocket, "--pipe"], { input });
  if (status !== 0) throw new Error(`redis-cli: ${stdout}`);
  return ids;
}

/** Resolves to every page of listAudit(options), joined, and the number of calls that it took. */
export async function searchAudit(admin, options) {
  const entries = [];
  let calls = 0;
  for (let cursor; cursor !== null; calls++) {
    const page = await admin.listAudit({ ...options, cursor });
    entries.push(...page.entries);
    cursor = page.cursor;
  }
  return { entries, calls };
}
