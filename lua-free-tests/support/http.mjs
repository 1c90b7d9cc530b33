// The official Cap'n Web client as an HTTP batch, and a WebSocket handshake's status.
import WebSocket from "ws";
import "./rpc.mjs";

const { newHttpBatchRpcSession } = await import("capnweb");

export const batch = (url, headers) =>
  newHttpBatchRpcSession(new Request(url.replace(/^ws/, "http"), { headers }));

/** Resolves to { status, text } of a WebSocket handshake, and hangs up. */
export function handshake(url, headers) {
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(url, { headers }).on("error", reject);
    socket.on("open", () => {
      resolve({ status: 101, text: "" });
      socket.terminate();
    });
    socket.on("unexpected-response", async (request, response) => {
      resolve({ status: response.statusCode, text: (await response.toArray()).join("") });
      request.destroy();
    });
  });
}
