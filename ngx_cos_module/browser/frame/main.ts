// /frame exists for its response headers, which the srcdoc frame inherits. It only passes the port
// on. The srcdoc page is a constant: gadget code arrives over the port and is never part of markup.

import sandboxPage from "cos:sandbox";
import { GADGET_FEATURES, portFromParent, sandboxedFrame } from "../common/messages.ts";

void portFromParent().then((port) => {
  const frame = sandboxedFrame("Gadget", port);
  frame.allow = GADGET_FEATURES;
  frame.srcdoc = sandboxPage;
  document.body.append(frame);
});
