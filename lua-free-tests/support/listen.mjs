import { once } from "node:events";
import { createServer } from "node:http";

/** Serves HTTP on loopback, and resolves to the origin. It does not keep the process alive. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}
