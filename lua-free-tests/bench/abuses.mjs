// Runs each abuse of abusers.mjs on fresh servers with the default settings, beside a neighbour:
// another user's small gadget, which makes a durable write every 10 ms. Prints how long those writes
// took, from the abuse's first step to its last.
//
// It fails if the neighbour meets an error, or an abuse meets one that names no limit.
//
// usage: node lua-free-tests/bench/abuses.mjs [--scale=1] [NAME...]
import { parseArgs } from "node:util";
import { startCos } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";
import { ABUSES } from "./abusers.mjs";
import { figure, tableHead, tableRow } from "./common.mjs";
import { startProbe } from "./probe.mjs";

const NEIGHBOUR = serverOf(`n = 0; bump() { this.ctx.storage.put("n", ++this.n); }`);
const LIMIT = /COS_[A-Z_]+|maxmemory|limit|quota/;

const { values, positionals } = parseArgs({
  options: { scale: { type: "string" } },
  allowPositionals: true,
});
const names = positionals.length ? positionals : Object.keys(ABUSES);
if (names.some((name) => !ABUSES[name])) throw new Error(`choose from ${Object.keys(ABUSES)}`);

function complain(name, message) {
  console.error(`${name}: ${message}`);
  process.exitCode = 1;
}

/** What an abuse is given. */
function toolsFor(cos, name, refusals) {
  const tokens = {};
  const apis = {};
  const headers = (user) => (tokens[user] ??= cos.bearer(user));
  const session = async (user = "alice") => ({ api: cos.api(await headers(user)).authenticate() });
  const tools = {
    cos,
    /** A size of the full abuse, at the scale that was asked for. */
    scaled: (size) => Math.ceil(size * Number(values.scale ?? 1)),
    /** Each resolves to {api}: a new session of that user's, or their usual one. */
    session,
    user: (user = "alice") => (apis[user] ??= session(user)),
    make: async (body, user) =>
      (await tools.user(user)).api.createGadget({ files: { "server.js": serverOf(body) } }),
    open: async (id, user = "alice") => cos.session(id, await headers(user)),
    /** Resolves to whether `step` succeeded. A refusal is noted. */
    async tried(step) {
      try {
        await step();
        return true;
      } catch (error) {
        const limit = /COS_[A-Z_]+/.exec(error.message) ?? LIMIT.exec(error.message);
        refusals.add(limit?.[0] ?? "an error");
        if (!limit) complain(name, error.message);
        return false;
      }
    },
  };
  return tools;
}

async function run(name) {
  const { prepare, abuse } = ABUSES[name];
  const prepared = (await prepare?.()) ?? {};
  const cos = await startCos({ sanitized: false, env: prepared.env });
  let probe;
  try {
    const url = cos.rpcUrl(await cos.push("neighbour", { "server.js": NEIGHBOUR }, "neighbour"));
    probe = await startProbe([{ url, headers: await cos.bearer("neighbour"), method: "bump" }], 10);
    const refusals = new Set();
    const tools = toolsFor(cos, name, refusals);
    let outcome = "it was cut short";
    await tools.tried(async () => {
      outcome = await abuse(tools, prepared);
    });
    const [{ times, errors }] = await probe.take();
    for (const message of new Set(errors)) complain(name, `the neighbour: ${message}`);
    const at = (share) => figure(times[Math.floor((times.length - 1) * share)]);
    const refused = refusals.size ? `; refused by ${[...refusals].join(", ")}` : "";
    tableRow(`\`${name}\``, at(0.5), at(0.99), at(1), errors.length, outcome + refused);
  } finally {
    probe?.stop();
    prepared.stop?.();
    await cos.stop();
  }
}

tableHead("beside", "median, ms", "99th percentile", "worst", "errors", "what the abuse came to");
for (const name of names) await run(name);
