// What client.js gets at every level, in a window or in a worker: its globals, and a log.

import { RpcStub, RpcTarget } from "capnweb";
import type { FromSandbox, ToSandbox } from "../common/messages.ts";
import { GadgetStub } from "./gadget.ts";
import { captureConsole, captureErrors } from "./report.ts";
import { settle } from "./settle.ts";

function hasDrawn(): boolean {
  return Boolean(document.body?.firstElementChild ?? document.body?.textContent.trim());
}

/** `run` starts the gadget's code. The result takes each message from the shell. */
export function serve(
  tell: (message: FromSandbox) => void,
  run: (code: string, globals: object) => void,
  snapshot: () => string,
): (message: ToSandbox, port: MessagePort | undefined) => void {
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

  function open(url?: unknown): null {
    tell({ type: "link", url: String(url ?? "") });
    return null;
  }

  async function cosClientFinished(): Promise<void> {
    await settle(() => gadget.busy);
    tell({ type: "snapshot", html: snapshot() });
  }

  return (message, port) => {
    if (message.type === "start") {
      const { code, exportFormat: gadgetExportFormatId } = message;
      const globals = { gadget: gadget.stub, RpcTarget, RpcStub, open };
      if (gadgetExportFormatId === undefined) {
        run(code, globals);
      } else {
        // Nothing else tells when a module is past its last top-level await.
        const watched = `${code}\n;cosClientFinished();`;
        run(watched, { ...globals, gadgetExportFormatId, cosClientFinished });
      }
      tell({ type: "started" });
    } else if (port) {
      gadget.connect(port);
    }
  };
}
