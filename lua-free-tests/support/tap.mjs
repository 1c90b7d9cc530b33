// Stands between cosd and Redis, and shows a test each command.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { tempFolder } from "./util.mjs";

/** The words of the command at `at` and where it ends; or nothing, if it is not all there. */
function parse(bytes, at) {
  const number = () => {
    const end = bytes.indexOf(13, at);
    const value = end < 0 ? Number.NaN : Number(bytes.latin1Slice(at + 1, end));
    at = end + 2;
    return value;
  };
  const words = [];
  for (let count = number(); words.length !== count; at += 2) {
    const size = number();
    if (!(at + size + 2 <= bytes.length) || Number.isNaN(count)) return { wanted: at + size + 2 };
    words.push(bytes.subarray(at, (at += size)));
  }
  return at <= bytes.length ? { words, end: at } : {};
}

/**
 * Resolves to a tap on a Redis of startRedis(), whose `url` is for cosd. While `tap.see` is set, it
 * gets each command's words as Buffers. If it returns "cut", that connection ends there, as if the
 * node had died; a promise holds the command back. `tap.most` has the `bytes` and `words` of the
 * largest MULTI or lone command, and the most bytes that were `unanswered` on one connection.
 */
export async function startTap(redis) {
  const path = join(tempFolder(), "tap.sock");
  const tap = { url: `unix:${path}`, see: undefined, most: {} };
  const note = (name, value) => (tap.most[name] = Math.max(tap.most[name] ?? 0, value));

  async function relay(near) {
    const far = connect(redis.url.slice("unix:".length)).unref();
    let [unanswered, batch, wanted, pieces] = [0, undefined, 0, []];
    far.on("data", () => (unanswered = 0)).pipe(near);
    far.on("error", () => near.destroy());
    near.on("close", () => far.end());
    for await (const piece of near.unref()) {
      pieces.push(piece);
      if ((wanted -= piece.length) > 0) continue;
      const bytes = Buffer.concat(pieces);
      let [at, sent] = [0, 0];
      const send = () => far.write(bytes.subarray(sent, (sent = at)));
      let next = parse(bytes, at);
      for (; next.words; next = parse(bytes, at)) {
        const verdict = tap.see?.(next.words);
        if (verdict) send();
        if ((await verdict) === "cut") return;
        const name = String(next.words[0]);
        const size = { bytes: next.end - at, words: next.words.length };
        batch = name === "MULTI" ? { bytes: 0, words: 0 } : batch;
        for (const key in size) note(key, batch ? (batch[key] += size[key]) : size[key]);
        batch = name === "EXEC" ? undefined : batch;
        note("unanswered", (unanswered += size.bytes));
        at = next.end;
      }
      send();
      [pieces, wanted] = [[bytes.subarray(at)], (next.wanted || 0) - bytes.length];
    }
  }
  const server = createServer((near) => relay(near).catch(() => {}));
  await once(server.listen(path).unref(), "listening");
  return tap;
}
