// Times one call to a running gadget by each way in: a WebSocket, an HTTP batch, cosctl and MCP, and
// the first two on workerd as well. The call echoes a word, or 1,000 rows (50 kB), and every reply
// is checked. Times are medians. CPU time and Redis's commands are means; the CPU time is that of the
// servers, and of the process that a call starts: cosctl, or the actor for an agent's code. Two rows
// call no gadget, and show the cost of such a process: code that returns the value, and echo(1).
//
// usage: [SECONDS_EACH=2] node lua-free-tests/bench/ways.mjs [NAME...]
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { agentOf } from "../support/agents.mjs";
import { startCos } from "../support/cos.mjs";
import { cpuDuring, endedCpuDuring, spentOn } from "../support/spending.mjs";
import { startWorkerd } from "../support/workerd.mjs";
import { connect, poster } from "./client.mjs";
import { chosen, figure, tableHead, tableRow } from "./common.mjs";
import { check, median, rows, SECONDS, SERVER } from "./workloads.mjs";

const VALUES = { "a word": "hello", "1,000 rows": rows(1000) };
const FILES = { "server.js": SERVER };

/** Cap'n Web wraps each array in another. */
const wireText = (value) => JSON.stringify(Array.isArray(value) ? [value] : value);

// Each of these resolves to a function that makes one call.

async function socket(server, value) {
  const call = await connect(server, await server.install("socket", FILES));
  const text = wireText(value);
  return async () => check(await call("echo", text), text);
}

async function batch(server, value) {
  const post = poster(await server.install("batch", FILES), server.headers);
  const text = wireText(value);
  const body = `["push",["pipeline",0,["echo"],[${text}]]]\n["pull",1]`;
  return async () => check(await post(body), `["resolve",1,${text}]`);
}

/** A shell starts the program, as Node would take longer to fork than the call takes. */
function command(env, words, expected) {
  const shell = spawn("sh", ["-c", 'while read _; do "$@" || exit; done', "sh", ...words], {
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: shell.stdout })[Symbol.asyncIterator]();
  return async () => {
    shell.stdin.write("\n");
    check((await lines.next()).value, expected);
  };
}

async function cosctl(cos, value) {
  const text = JSON.stringify(value);
  const words = ["--as", "alice", "--json", "call", await cos.push("cosctl", FILES), "echo", text];
  return command(cos.env, [join(cos.bin, "cosctl"), ...words], text);
}

async function mcp(cos, value, calls = true) {
  const agent = await agentOf(cos, { api: cos.api().authenticate() });
  await agent.api.createGadget({ title: "Echo", files: FILES });
  const [{ envName }] = (await agent.api.listGadgets()).gadgets;
  const post = poster(`${cos.origin}/mcp`, {
    ...agent.headers,
    "Content-Type": "application/json",
    "MCP-Protocol-Version": "2025-11-25",
  });
  const text = JSON.stringify(value);
  const code = `export default (self, env) => ${calls ? `env.${envName}.echo(${text})` : text}`;
  const params = { name: "execute_code", arguments: { code } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  return async () => check(JSON.parse(await post(body)).result.content[0].text, `Result: ${text}`);
}

const [cos, workerd] = [await startCos({ sanitized: false }), await startWorkerd()];
const WAYS = {
  socket: [cos, socket],
  batch: [cos, batch],
  cosctl: [cos, cosctl],
  mcp: [cos, mcp],
  "workerd-socket": [workerd, socket],
  "workerd-batch": [workerd, batch],
  "mcp-no-call": [cos, (_, value) => mcp(cos, value, false)],
  "any-program": [cos, (_, value) => command({}, ["/bin/echo", wireText(value)], wireText(value))],
};

async function timesOf(call, seconds) {
  const times = [];
  for (const end = performance.now() + seconds * 1000; performance.now() < end; ) {
    const began = performance.now();
    await call();
    times.push(performance.now() - began);
  }
  return times;
}

async function measure(server, call) {
  await timesOf(call, SECONDS / 4);
  let times, cpu, ended;
  const run = async () => (times = await timesOf(call, SECONDS));
  const { commands } = await spentOn(cos, async () => {
    ended = await endedCpuDuring(process.pid, async () => (cpu = await cpuDuring(server.pid, run)));
  });
  const each = [cpu * 1000, ended * 1000, commands].map((total) => total / times.length);
  return [median(times) * 1000, ...each];
}

try {
  const columns = (name) => [`${name}, µs`, "servers' CPU", "new process's", "Redis commands"];
  tableHead("way", ...Object.keys(VALUES).flatMap(columns));
  for (const name of chosen(WAYS, process.argv.slice(2))) {
    const [server, prepare] = WAYS[name];
    const cells = [];
    for (const value of Object.values(VALUES))
      cells.push(...(await measure(server, await prepare(server, value))));
    tableRow(name, ...cells.map(figure));
  }
} finally {
  await Promise.all([cos.stop(), workerd.stop()]);
}
process.exit(); // the shells end with their input
