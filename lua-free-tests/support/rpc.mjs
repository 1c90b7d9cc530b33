// The official Cap'n Web client over the `ws` package, which can send headers.
import WebSocket from "ws";

globalThis.WebSocket ??= WebSocket; // capnweb reads its constants
const { newWebSocketRpcSession } = await import("capnweb");

/** { stub, socket, closed }, where `closed` resolves to the close frame's { code, reason }. */
export function openSession(url, headers, localMain) {
  const socket = new WebSocket(url, { headers, maxPayload: 0 }).on("error", () => {});
  const closed = new Promise((resolve) =>
    socket.on("close", (code, reason) => resolve({ code, reason: String(reason) })),
  );
  return { stub: newWebSocketRpcSession(socket, localMain), socket, closed };
}
