// /frame exists for its response headers, which the srcdoc frame inherits. It only passes the port
// on. The srcdoc page is a constant: gadget code arrives over the port and is never part of markup.

import sandboxPage from "cos:sandbox";
import { portFromParent, sandboxedFrame } from "../common/messages.ts";

void portFromParent().then((port) => {
  const frame = sandboxedFrame("Gadget", port);
  frame.srcdoc = sandboxPage;
  document.body.append(frame);
});
