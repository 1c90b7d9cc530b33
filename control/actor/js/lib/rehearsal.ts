/** See engine_rehearse() in start.h. It also shows that the engine does what the runtime needs. */
import { setAlarmTarget } from "lib:alarm";
import { update } from "lib:bindings";
import { start } from "lib:gadget";
import { compileProgram, forgetServer } from "lib:modules";

const SOURCE = `import { DurableObject } from "cloudflare:workers";
export class Gadget extends DurableObject {
  _100 = [];
  echo(value) { return value; }
  async later(value) { await this.ctx.id; return value; }
}`;

export const stage = {
  source: SOURCE,
  compiled: JSON.stringify(compileProgram(["server.js"], () => SOURCE)),
};

/** The engine would not parse the same text again. */
export function begin(): void {
  stage.source = stage.source.replace(/_\d+/, (name) => `_${Number(name.slice(1)) + 1}`);
  update("[]");
  start("0");
}

export function end(): void {
  forgetServer();
  setAlarmTarget(undefined);
  /(?:)/.exec(""); // RegExp.input and the like remember the last match
}
