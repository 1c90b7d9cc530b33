// Clients of the resumable subprotocol: the shell's own, and one that is moved by hand.
import { once } from "node:events";
import WebSocket from "ws";
import { importSource } from "./typescript.mjs";
import { until } from "./util.mjs";

globalThis.WebSocket ??= WebSocket; // capnweb reads its constants
const { newWebSocketRpcSession } = await import("capnweb");

const { ResumableSocket } = await importSource("ngx_cos_module/browser/common/resumable.ts");

export const PROTOCOL = "cos-resume.v1";

/** { stub, socket, closed, resumed }: like openSession(), and `resumed` counts. */
export function openResumable(url, headers, options) {
  const session = { resumed: 0 };
  session.socket = new ResumableSocket(url, {
    connect: (_, protocols) => new WebSocket(url, protocols, { headers }),
    onResumed: () => session.resumed++,
    ...options,
  });
  session.closed = once(session.socket, "close").then(([{ code, reason }]) => ({ code, reason }));
  session.stub = newWebSocketRpcSession(session.socket);
  return session;
}

/**
 * Resolves to { status } if the handshake is refused, to { code, reason } if the socket closes
 * ungreeted, or else to the socket's handle. `ticket` is ID.ATTEMPT.RECEIVED.
 */
export async function openRaw(url, headers, ticket) {
  const protocols = ticket ? [PROTOCOL, `cos-session.${ticket}`] : [PROTOCOL];
  const socket = new WebSocket(url, protocols, { headers }).on("error", () => {});
  const messages = [];
  socket.on("message", (data) => messages.push(String(data)));
  const closed = new Promise((resolve) =>
    socket.on("close", (code, reason) => resolve({ code, reason: String(reason) })),
  );
  const refused = new Promise((resolve) =>
    socket.on("unexpected-response", (_, { statusCode }) => {
      resolve({ status: statusCode });
      socket.terminate();
    }),
  );
  const greeted = new Promise((resolve) => socket.once("message", () => resolve()));
  const failure = await Promise.race([refused, closed, greeted]);
  if (failure) return failure;
  const [received, id, wait] = messages.shift().slice(1).split(" ");
  return {
    socket,
    closed,
    messages,
    id,
    received: Number(received),
    wait: Number(wait),
    send: (...texts) => texts.map((text) => socket.send(text)),
    next: () => until(() => messages.shift(), "a message"),
  };
}
