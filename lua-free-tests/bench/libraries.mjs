// Runs npm libraries and SQL queries (jobs.mjs) in a gadget, on ngx_cos and on workerd, and fails if
// their answers differ. Figures are the CPU time of all the servers' threads, in ms: for starting the
// gadget, and the median of its first RUNS runs. A lead is how many times better ngx_cos is.
//
// usage: [RUNS=3] node lua-free-tests/bench/libraries.mjs [NAME...]
import { isDeepStrictEqual } from "node:util";
import { build } from "esbuild";
import { openSession, root, startCos } from "../support/cos.mjs";
import { cpuDuring } from "../support/spending.mjs";
import { startWorkerd } from "../support/workerd.mjs";
import { chosen, figure, tableHead, tableRow } from "./common.mjs";
import { JOBS } from "./jobs.mjs";
import { median } from "./workloads.mjs";

const RUNS = Number(process.env.RUNS ?? 3);
const LARGE_BUNDLE = 100_000;

/** A method's text needs no name before it, and an arrow's does. */
const member = (name, step) => (`${step}`.startsWith(`${name}(`) ? step : `${name}: ${step}`);

async function bundle({ library, prepare = () => {}, run }) {
  const contents = `import { DurableObject } from "cloudflare:workers";
    ${library ? `import * as library from "${library}"` : "const library = null"};
    const job = { ${member("prepare", prepare)}, ${member("run", run)} };
    export class Gadget extends DurableObject {
      start() {}
      prepare(data) {
        this.given = { library, data, sql: this.ctx.storage.sql };
        this.given.input = job.prepare(this.given);
      }
      async run() { this.last = await job.run(this.given); }
      answer() { return JSON.stringify(this.last); }
    }`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: root },
    bundle: true,
    minify: true,
    format: "esm",
    external: ["cloudflare:workers"],
    write: false,
  });
  return outputFiles[0].text;
}

async function measure(server, name, code) {
  const url = await server.install(name, { "server.js": code });
  let session;
  const start = await cpuDuring(server.pid, () => {
    session = openSession(url, server.headers);
    return session.stub.start();
  });
  const { stub, socket } = session;
  await stub.prepare(JOBS[name].data);
  const runs = [];
  while (runs.length < RUNS) runs.push(await cpuDuring(server.pid, () => stub.run()));
  const answer = JSON.parse(await stub.answer());
  socket.terminate();
  return { start, run: median(runs), answer };
}

function summary(what, leads) {
  if (!leads.length) return;
  const mean = Math.exp(leads.reduce((sum, lead) => sum + Math.log(lead), 0) / leads.length);
  console.log(`${what}: geometric mean ${mean.toFixed(2)}, worst ${Math.min(...leads).toFixed(2)}`);
}

const names = chosen(JOBS, process.argv.slice(2));
const [workerd, cos] = [await startWorkerd(), await startCos({ sanitized: false })];
const leads = { run: [], start: [] };

async function compare(name) {
  const code = await bundle(JOBS[name]);
  const [theirs, ours] = [await measure(workerd, name, code), await measure(cos, name, code)];
  if (!isDeepStrictEqual(ours.answer, theirs.answer)) throw new Error("the answers differ");
  const lead = (key) => theirs[key] / ours[key];
  const cells = (key) => [figure(ours[key]), figure(theirs[key]), lead(key).toFixed(2)];
  tableRow(name, ...cells("run"), figure(code.length / 1000), ...cells("start"));
  leads.run.push(lead("run"));
  if (code.length > LARGE_BUNDLE) leads.start.push(lead("start"));
}

try {
  tableHead(
    "job",
    "a run, ms",
    "workerd",
    "lead",
    "kB of code",
    "its start, ms",
    "workerd",
    "lead",
  );
  for (const name of names) {
    await compare(name).catch((error) => {
      console.error(`${name} failed: ${error.message}`);
      process.exitCode = 1;
    });
  }
} finally {
  await Promise.all([workerd.stop(), cos.stop()]);
}
console.log();
summary("lead in runs", leads.run);
summary(`lead in starting over ${LARGE_BUNDLE / 1000} kB`, leads.start);
