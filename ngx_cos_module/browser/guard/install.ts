// For the scripts that start untrusted code. The guard is a script of its own, so that it can put its
// own text in nested frames.

import source from "cos:guard";

export { seal } from "./seal.ts";

/**
 * Call it before any untrusted markup is parsed. `mayLeave` leaves links to the browser. It is false
 * in a browser that lacks Trusted Types, where seal() must follow before untrusted code can run.
 */
export function guard({ mayLeave = false } = {}): boolean {
  const script = document.createElement("script");
  script.toggleAttribute("data-may-leave", mayLeave);
  script.text = source;
  document.head.append(script);
  return script.hasAttribute("data-guarded");
}
