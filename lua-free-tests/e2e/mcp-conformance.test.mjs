// MCP's own conformance program. docs/agents.md says which scenarios apply, and why.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { freePort, root, startCos, tempFolder, until } from "../support/cos.mjs";

const cos = await startCos({ env: { COS_MCP_CLIENT_DOCUMENTS: "on" } });
const token = await cos.ctl("token", "alice", "--agent", "conformance");

// The program cannot send a token. This adds one, and changes nothing else.
const relay = createServer((asked, answer) => {
  const headers = [...asked.rawHeaders, "Authorization", `Bearer ${token}`];
  const onward = request(cos.origin + asked.url, { method: asked.method, headers }, (reply) => {
    reply.pipe(answer.writeHead(reply.statusCode, reply.headers));
  });
  asked.pipe(onward.on("error", () => answer.destroy()));
});
await once(relay.listen(0, "127.0.0.1"), "listening");
after(async () => {
  relay.close().closeAllConnections();
  await cos.stop();
});

/** `checks` resolves to all that the run recorded. Its status is left aside, as they say more. */
function conformance(...args) {
  const folder = tempFolder();
  const program = join(root, "lua-free-tests/support/conformance-cli.mjs");
  const running = promisify(execFile)(process.execPath, [program, ...args, "-o", folder]);
  const recorded = () =>
    readdirSync(folder, { recursive: true })
      .filter((path) => path.endsWith("checks.json"))
      .flatMap((path) =>
        JSON.parse(readFileSync(join(folder, path), "utf8")).map((check) => ({ ...check, path })),
      );
  return { child: running.child, checks: running.then(recorded, recorded) };
}

const having = (checks, ...statuses) => checks.filter(({ status }) => statuses.includes(status));

/** A check that needs one of the suite's own tools, or a feature that this server does not offer. */
const doesNotApply = ({ details, errorMessage }) =>
  details?.untestable || /^(prompts|resources)\/\S+ returned .* -32601/.test(errorMessage);

// For each scenario: the checks that pass, and those that do not apply.
const APPLICABLE = {
  "2025-11-25": {
    "server-initialize": [2, 0],
    ping: [2, 0],
    "tools-list": [3, 0],
    "dns-rebinding-protection": [2, 0],
  },
  "2026-07-28": {
    "server-stateless": [21, 4],
    "tools-list": [4, 0],
    "http-header-validation": [14, 0],
    caching: [4, 3],
    "dns-rebinding-protection": [2, 0],
  },
};

for (const [revision, scenarios] of Object.entries(APPLICABLE)) {
  // Starting the program costs more than running all its scenarios.
  test(`the scenarios of ${revision}`, async (t) => {
    const url = `http://127.0.0.1:${relay.address().port}/mcp`;
    const options = ["--url", url, "--suite", "all", "--spec-version", revision];
    const all = await conformance("server", ...options).checks;
    for (const [scenario, expected] of Object.entries(scenarios)) {
      await t.test(scenario, () => {
        const checks = all.filter(({ path }) => path.startsWith(`server-${scenario}-`));
        const unmet = having(checks, "FAILURE", "WARNING");
        assert.deepEqual(
          unmet.filter((check) => !doesNotApply(check)),
          [],
        );
        assert.deepEqual([having(checks, "SUCCESS").length, unmet.length], expected);
      });
    }
  });
}

test("authorization-server-metadata-endpoint and authorization-code-grant", async (t) => {
  const post = async (path, body, headers) =>
    (
      await fetch(cos.origin + path, { method: "POST", body: JSON.stringify(body), headers })
    ).json();
  const client = await post("/mcp/register", { redirect_uris: ["http://127.0.0.1/callback"] });
  const { child, checks } = conformance(
    "authorization",
    ...["--url", cos.origin, "--resource", `${cos.origin}/mcp`],
    ...["--client-id", client.client_id, "--port", `${await freePort()}`],
  );
  t.after(() => child.kill());
  let output = "";
  child.stdout.on("data", (text) => (output += text));
  const [, query] = await until(
    () => output.includes("Callback server started") && /\/oauth\/authorize\?(\S+)\n/.exec(output),
  );
  const agent = await cos.api().authenticate().createAgent("conformance");
  const { url } = await post(
    "/oauth/consent",
    { query, allow: true, agent: agent.id },
    cos.headers,
  );
  await (await fetch(url)).text();
  assert.deepEqual((await checks).map(({ id, status }) => `${id} ${status}`).sort(), [
    "authorization-code-grant SUCCESS",
    "authorization-server-metadata SUCCESS",
    "authorization-server-metadata-cimd SUCCESS",
  ]);
});
