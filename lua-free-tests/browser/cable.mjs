// A TCP relay between one tab and nginx, which a test can unplug.
import { once } from "node:events";
import { connect, createServer } from "node:net";

/** With `lifetime`, each connection breaks once it has carried that many bytes. */
export async function startCable(port, lifetime = Infinity) {
  const sockets = new Set();
  let plugged = true;
  let held;
  const server = createServer(async (near) => {
    // A browser opens connections ahead of need, and an old nginx worker would wait for those.
    if (plugged) await once(near, "readable").catch(() => {});
    if (!plugged || near.readableLength === 0) return near.destroy();
    const start = near.read();
    near.unshift(start);
    if (start.includes("Upgrade: websocket")) await held;
    const far = connect(port, "127.0.0.1");
    let carried = 0;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("error", () => to.destroy()).on("close", () => sockets.delete(from));
      from.pipe(to);
      from.on("data", ({ length }) => {
        carried += length;
        if (carried > lifetime) for (const socket of [near, far]) socket.destroy();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    unplug() {
      plugged = false;
      for (const socket of sockets) socket.destroy();
    },
    /** Stops passing data on the connections that exist, without closing them. */
    stall() {
      for (const socket of sockets) socket.unpipe().pause();
    },
    /** New WebSockets wait until the result is called. */
    holdSockets() {
      let release;
      held = new Promise((resolve) => (release = resolve));
      return release;
    },
    plug() {
      plugged = true;
    },
  };
}
