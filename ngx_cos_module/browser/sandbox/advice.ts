// The browser tells only its own console that the policy blocked some code. This tells the gadget's
// log, once for each kind, and says what to do instead.

import { listen } from "./listen.ts";
import { CLIENT_FILE } from "./report.ts";

function adviceFor({ blockedURI, effectiveDirective }: SecurityPolicyViolationEvent): string {
  if (blockedURI === "eval") {
    return (
      "Running a string as code (eval, new Function, or setTimeout with a string) was blocked. " +
      `Write a function in ${CLIENT_FILE} instead, use JSON.parse for data, and parse formulas yourself.`
    );
  }
  if (blockedURI === "inline" && effectiveDirective.startsWith("script-src")) {
    return (
      'An inline handler, such as onclick="...", a <script> or a javascript: address was blocked, ' +
      "because this browser has no Trusted Types. Update the browser; or put the code in " +
      `${CLIENT_FILE}, and use addEventListener.`
    );
  }
  return "";
}

export function adviseOnBlockedCode(warn: (text: string) => void): void {
  const given = new Set([""]);
  listen(
    "securitypolicyviolation",
    (event) => {
      const advice = adviceFor(event);
      if (given.has(advice)) return;
      given.add(advice);
      warn(advice);
    },
    true,
  );
}
