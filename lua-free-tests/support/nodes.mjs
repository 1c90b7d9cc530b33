// Several cosd on one Redis, each behind cables that a test can cut, and an nginx in front.
//
//   const fleet = await startFleetOn(await startRedis());
//   const [a, b] = fleet.nodes;
//   await person(a, "alice").join(id);
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { cleanEnv, TROUBLE } from "./cos.mjs";
import { launch, startCosd } from "./daemon.mjs";
import { openSession } from "./rpc.mjs";
import { freePort, root, tempFolder, until } from "./util.mjs";

/**
 * TCP relays on loopback that are cut and mended together. As in a real partition, nothing is
 * closed and nothing is lost: what was sent meanwhile arrives afterwards.
 */
export function cables() {
  const servers = [];
  const sockets = new Set();
  let held;
  let tripwire;
  const carry = (step) => (held ? held.push(step) : step());
  return {
    /** Resolves to a port that leads to `target`. `edit` changes the bytes that come back. */
    async to(target, edit = (bytes) => bytes) {
      const server = createServer({ noDelay: true }, (near) => {
        const far = connect({ noDelay: true, ...target });
        for (const [from, to] of [
          [near, far],
          [far, near],
        ]) {
          sockets.add(from);
          from.on("error", () => {});
          from.on("data", (bytes) => {
            if (from === near) tripwire?.(bytes);
            carry(() => to.write(from === far ? edit(bytes) : bytes));
          });
          from.on("close", () => sockets.delete(from) && carry(() => to.end()));
        }
      });
      servers.push(server);
      await once(server.listen(0, "127.0.0.1"), "listening");
      return server.address().port;
    },
    cut() {
      held ??= [];
    },
    /** Resolves once `text` is on its way to the target, and has been held up by a cut. */
    cutBefore: (text) =>
      new Promise((resolve) => {
        tripwire = (bytes) => {
          if (!bytes.includes(text)) return;
          tripwire = undefined;
          held ??= [];
          resolve();
        };
      }),
    mend() {
      const steps = held ?? [];
      held = undefined;
      for (const step of steps) step();
    },
    close() {
      for (const server of servers) server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

export const loopback = (port) => ({ host: "127.0.0.1", port });

async function startNode(name, redisUrl, settings, build) {
  const [toRedis, fromNodes] = [cables(), cables()];
  const listen = await freePort();
  const env = {
    COS_DATA: tempFolder(),
    COS_REDIS: await redisUrl(toRedis),
    COS_NODE_LISTEN: `127.0.0.1:${listen}`,
    COS_NODE_ADDRESS: `127.0.0.1:${await fromNodes.to(loopback(listen))}`,
    ...settings,
  };
  let logs = "";
  const node = {
    name,
    toRedis,
    fromNodes,
    /** Also after kill() or stop(), as the same node. */
    async start(changes) {
      logs += node.cosd?.log() ?? "";
      node.cosd = await startCosd({ ...env, ...changes }, join(build, "bin"));
      node.running = true;
      node.id = readFileSync(join(env.COS_DATA, "node"), "utf8").trim();
    },
    signal: (signal) => process.kill(node.cosd.pid, signal),
    async kill() {
      node.running = false;
      node.signal("SIGKILL");
      await node.cosd.exited;
    },
    stop() {
      node.running = false;
      return node.cosd.stop();
    },
    log: () => logs + node.cosd.log(),
  };
  await node.start();
  return node;
}

function nginxConfig(build, doors, linkTimeout) {
  const server = ({ port, nodes }) => {
    const pass = `cos_pass ${nodes.map((node) => `unix:${node.cosd.linkPath}`).join(" ")};`;
    return `server {
      listen 127.0.0.1:${port};
      location / { ${pass} }
      location /sso/ { ${pass} cos_identity $user; cos_groups $groups; }
    }`;
  };
  return `
    load_module ${build}/ngx_http_cos_module.so;
    daemon off; master_process off; pid nginx.pid; error_log stderr warn;
    events {}
    http {
      access_log off; client_max_body_size 32m; cos_link_timeout ${linkTimeout};
      map "" $user { default $http_x_user; }
      map "" $groups { default $http_x_groups; }
      ${["client_body", "fastcgi", "proxy", "scgi", "uwsgi"].map((n) => `${n}_temp_path t;`).join(" ")}
      ${doors.map(server).join("\n")}
    }`;
}

/**
 * Resolves to { nodes: [a, b], any, stop() }. Each node, and `any`, which has both in its cos_pass,
 * is a door that person() of people.mjs takes. `redisUrl` gets a node's cables to Redis, and
 * resolves to its COS_REDIS. The options are cosd's `env`, `sanitized` and nginx's `linkTimeout`.
 */
export async function startFleet(
  redisUrl,
  { env = {}, sanitized = true, linkTimeout = "30s" } = {},
) {
  const build = join(root, sanitized ? "build/asan" : "build");
  const folder = tempFolder();
  const key = join(folder, "link.key");
  writeFileSync(key, crypto.randomUUID(), { mode: 0o600 });
  const common = { COS_LINK_KEY_FILE: key, COS_SECRET_KEY: crypto.randomUUID(), ...env };
  const nodes = [];
  for (const name of ["a", "b"]) nodes.push(await startNode(name, redisUrl, common, build));

  const sockets = new Set();
  const any = { name: "any", nodes };
  const doors = [...nodes, any];
  for (const door of doors) {
    door.nodes ??= [door];
    door.port = await freePort();
    door.origin = `http://127.0.0.1:${door.port}`;
    door.session = (url, headers) => {
      const session = openSession(url, headers);
      sockets.add(session.socket);
      session.closed.then(() => sockets.delete(session.socket));
      return session;
    };
    door.healthy = () =>
      fetch(`${door.origin}/healthz`).then(
        async (reply) => (await reply.arrayBuffer()) && reply.ok,
        () => false,
      );
  }
  writeFileSync(join(folder, "nginx.conf"), nginxConfig(build, doors, linkTimeout));
  const program = sanitized ? join(root, "lua-free-tests/support/nginx-sanitized") : "nginx";
  const nginx = launch(program, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    ...cleanEnv,
    PATH: `${process.env.PATH}:/usr/sbin`,
  });
  await until(any.healthy, "nginx").catch((error) => {
    throw new Error(`${error.message}: ${nginx.log()}`);
  });

  async function stop() {
    for (const socket of sockets) socket.terminate();
    nginx.child.kill("SIGTERM");
    await nginx.exited;
    try {
      await Promise.all(nodes.filter((node) => node.running).map((node) => node.stop()));
    } finally {
      for (const node of nodes) for (const set of [node.toRedis, node.fromNodes]) set.close();
    }
    const troubled = [nginx, ...nodes].find(({ log }) => TROUBLE.test(log()));
    if (!troubled) return;
    process.exitCode = 1;
    throw new Error(`the servers reported:\n${troubled.log()}`);
  }
  return { nodes, any, stop };
}

/** Two nodes on a Redis from startRedis() of daemon.mjs. */
export function startFleetOn(redis, options) {
  const path = redis.url.slice("unix:".length);
  const url = async (wires) => `redis://127.0.0.1:${await wires.to({ path })}`;
  return startFleet(url, options);
}
