// Runs client.js at the `strict` level: in a SES compartment, with remote-dom's imitation of a page.

import "ses";
import "@remote-dom/core/polyfill";
import { connectRemoteNode, setRemoteId } from "@remote-dom/core/elements";
import { CLIENT_FILE } from "../../sandbox/report.ts";
import { serve } from "../../sandbox/serve.ts";
import type { ToWorker } from "../messages.ts";
import { extendElements } from "./elements.ts";
import { dispatch } from "./events.ts";
import { extendForms } from "./forms.ts";
import { strictGlobals } from "./globals.ts";
import { connection, returned, tell } from "./host.ts";
import { extendMarkup } from "./markup.ts";

/**
 * SES refuses code with the look of an HTML comment or of import() in it, even inside a string or a
 * comment. An escape means the same in those, and leaves a real import() a syntax error.
 */
function escapeLookalikes(code: string): string {
  return code
    .replace(/(?<=<!)-(?=-)|(?<=-)-(?=>)/g, "\\x2d")
    .replace(/\bi(?=mport\s*(\(|\/[/*]))/g, "\\u0069");
}

function run(code: string, globals: object): void {
  const compartment = new Compartment();
  const { globalThis: window } = compartment;
  Object.assign(window, strictGlobals(), globals, { window, self: window });
  const start = async (): Promise<unknown> =>
    compartment.evaluate(
      `(async () => {${escapeLookalikes(code)}\n})()\n//# sourceURL=${CLIENT_FILE}`,
    );
  start().catch(reportError);
}

extendElements();
extendForms();
extendMarkup();
for (const root of [document.documentElement, document.head, document.body]) {
  setRemoteId(root, root.localName);
}
connectRemoteNode(document.documentElement, connection);

// The gadget is alone here, so it may see its stack traces; and its errors go to its own log.
lockdown({
  errorTaming: "unsafe",
  consoleTaming: "unsafe",
  localeTaming: "unsafe",
  overrideTaming: "severe",
  errorTrapping: "none",
  unhandledRejectionTrapping: "none",
  reporting: "none",
});

// The host takes the snapshot, of the page that it has drawn.
const receive = serve(tell, run, () => "");
addEventListener("message", ({ data, ports: [port] }: MessageEvent<ToWorker>) => {
  if (data.type === "event") dispatch(data);
  else if (data.type === "returned") returned(data.call, data.error);
  else receive(data, port);
});
