// The first script in the gadget's frame: it gives client.js its globals and seals the frame.

import { RpcStub, RpcTarget } from "capnweb";
import { type FromSandbox, portFromParent, type ToSandbox } from "../common/messages.ts";
import { GadgetStub } from "./gadget.ts";
import { preventNavigation } from "./navigation.ts";
import { CLIENT_FILE, captureConsole, captureErrors } from "./report.ts";

/**
 * Runs `code` at the `sealed` level. Every step is in one task: the module passes the policy as it
 * is appended, but runs later, when no further script can, here or in any frame made from here. So
 * the gadget cannot get WebRTC back from a fresh realm.
 */
function runSealed(code: string, globals: object): void {
  Object.assign(globalThis, globals);
  Reflect.deleteProperty(globalThis, "RTCPeerConnection");
  Reflect.deleteProperty(globalThis, "webkitRTCPeerConnection");

  const script = document.createElement("script");
  script.type = "module";
  script.textContent = `${code}\n//# sourceURL=${CLIENT_FILE}`;
  script.addEventListener("error", () => {
    reportError(new TypeError(`${CLIENT_FILE} cannot import modules: put their code in the file.`));
  });
  document.head.append(script);

  const policy = document.createElement("meta");
  policy.httpEquiv = "Content-Security-Policy";
  policy.content = "script-src 'none'";
  document.head.append(policy);
}

function hasDrawn(): boolean {
  return Boolean(document.body?.firstElementChild ?? document.body?.textContent.trim());
}

function serve(shell: MessagePort): void {
  const tell = (message: FromSandbox): void => shell.postMessage(message);
  const gadget = new GadgetStub(() => tell({ type: "stale" }));

  captureConsole((level, text) => tell({ type: "log", level, text }));
  captureErrors((error, text) => {
    tell({ type: "log", level: "error", text });
    if (gadget.noteUncaught(error) || hasDrawn()) return;
    tell({ type: "blank" });
    new MutationObserver((_changes, observer) => {
      if (!hasDrawn()) return;
      observer.disconnect();
      tell({ type: "drawn" });
    }).observe(document, { childList: true, subtree: true });
  });
  preventNavigation();
  addEventListener("pagehide", ({ persisted }) => {
    if (!persisted) tell({ type: "left" });
  });

  shell.onmessage = ({ data, ports: [port] }: MessageEvent<ToSandbox>) => {
    if (data.type === "start") {
      runSealed(data.code, { gadget: gadget.stub, RpcTarget, RpcStub });
      tell({ type: "started" });
      focus();
    } else if (port) {
      gadget.connect(port);
    }
  };
}

void portFromParent().then(serve);
