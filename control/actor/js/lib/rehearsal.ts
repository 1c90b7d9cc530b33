/** See engine_rehearse() in start.h. It also shows that the engine does what the runtime needs. */
import { setAlarmTarget } from "lib:alarm";
import { update } from "lib:bindings";
import { start } from "lib:gadget";
import { compileProgram, forgetServer } from "lib:modules";
import { mainStub } from "lib:rpc";
import { copy } from "lib:values";

const SOURCE = `import { DurableObject } from "cloudflare:workers";
export class Gadget extends DurableObject {
  _100 = [];
  echo(value) { return value; }
  async relay(listener, value) {
    const kept = listener.dup();
    try { return await kept(value); } finally { kept[Symbol.dispose](); }
  }
}`;

interface Gadget extends Disposable {
  echo(value: unknown): Promise<unknown>;
  relay(listener: (value: unknown) => unknown, value: unknown): Promise<unknown>;
}

const SAMPLES = [{ id: 7, name: "é", done: false, tags: [null] }];

/** Often enough for the JIT, which each actor that compiles would otherwise have to pay for. */
const COMPILATIONS = 40;

/** `failure` is null once all has gone well. */
export const stage = { source: SOURCE, compiled: "", failure: undefined as unknown };
for (let i = 0; i < COMPILATIONS; i++) {
  stage.compiled = JSON.stringify(compileProgram(["server.js"], () => SOURCE));
}

async function play(): Promise<void> {
  update("[]");
  start("0");
  const gadget = mainStub() as Gadget;
  for (const sample of SAMPLES) {
    const back = copy(await gadget.relay((value) => value, await gadget.echo(sample)));
    if (JSON.stringify(back) !== JSON.stringify(sample)) throw new Error("A value changed.");
  }
  gadget[Symbol.dispose]();
  forgetServer();
  setAlarmTarget(undefined);
  stage.source = stage.source.replace(/_\d+/, (name) => `_${Number(name.slice(1)) + 1}`); // or it would not be parsed again
}

export function rehearse(): void {
  stage.failure = "The rehearsal did not finish.";
  play().then(
    () => (stage.failure = null),
    (error) => (stage.failure = error),
  );
}
