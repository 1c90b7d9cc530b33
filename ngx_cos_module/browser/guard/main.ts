// The guard: the first script of every document that holds untrusted code. It closes the ways to the
// network that a Content-Security-Policy leaves open. docs/security.md has the argument.

import { guardAttributes } from "./attributes.ts";
import { ENGINE } from "./builtins.ts";
import { guardLinks } from "./links.ts";
import { releaseNestedFrame } from "./nested.ts";
import { guardParsers } from "./parsers.ts";
import { addPragma } from "./seal.ts";
import { refuseWorklets } from "./webkit.ts";

/** WebRTC asks no policy, and XSLT makes elements without a parser. */
const REMOVED = ["RTCPeerConnection", "webkitRTCPeerConnection", "XSLTProcessor"];

const script = document.currentScript as HTMLScriptElement;

for (const name of REMOVED) Reflect.deleteProperty(globalThis, name);
addPragma("x-dns-prefetch-control", "off");
if (ENGINE === "WebKit") refuseWorklets();
guardAttributes();
const beforeOpening = script.hasAttribute("data-may-leave") ? () => {} : guardLinks();

if (guardParsers(beforeOpening)) {
  script.toggleAttribute("data-guarded");
  if (script.hasAttribute("data-nested")) releaseNestedFrame();
}
script.remove();
