// The browser tells only its own console that the policy blocked some code. This tells the gadget's
// log, once for each kind, and says what to do instead.

import { CLIENT_FILE } from "./report.ts";

function adviceFor({ blockedURI, effectiveDirective }: SecurityPolicyViolationEvent): string {
  if (effectiveDirective === "script-src-attr") {
    return (
      'An inline handler, such as onclick="...", was blocked at the sealed level. Use ' +
      'addEventListener or the onclick property instead; or put "ui": "loose" in gadget.json, ' +
      "if the server's cos_ui allows it."
    );
  }
  if (blockedURI === "eval") {
    return (
      "Running a string as code (eval, new Function, or setTimeout with a string) was blocked. " +
      `Write a function in ${CLIENT_FILE} instead, use JSON.parse for data, and parse formulas yourself.`
    );
  }
  if (effectiveDirective === "script-src-elem" && blockedURI === "inline") {
    return `A <script> or a javascript: address was blocked. Put its code in ${CLIENT_FILE} instead.`;
  }
  return "";
}

export function adviseOnBlockedCode(warn: (text: string) => void): void {
  const given = new Set([""]);
  addEventListener(
    "securitypolicyviolation",
    (event) => {
      const advice = adviceFor(event);
      if (given.has(advice)) return;
      given.add(advice);
      warn(advice);
    },
    { capture: true },
  );
}
