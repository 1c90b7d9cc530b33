// The first script in the gadget's frame at the `loose` and `sealed` levels.

import {
  type FromSandbox,
  type Level,
  portFromParent,
  type ToSandbox,
} from "../common/messages.ts";
import { adviseOnBlockedCode } from "./advice.ts";
import { preventNavigation } from "./navigation.ts";
import { CLIENT_FILE } from "./report.ts";
import { seal } from "./seal.ts";
import { serve } from "./serve.ts";
import { snapshot } from "./snapshot.ts";

/**
 * Every step is in one task: the module passes the policy as it is appended, but runs later. In a
 * sealed frame no further script can by then, here or in any frame made from here. So the gadget
 * cannot get WebRTC back from a fresh realm.
 */
function run(code: string, globals: object, level: Level): void {
  Object.assign(globalThis, globals);

  const script = document.createElement("script");
  script.type = "module";
  script.textContent = `${code}\n//# sourceURL=${CLIENT_FILE}`;
  script.addEventListener("error", () => {
    reportError(new TypeError(`${CLIENT_FILE} cannot import modules: put their code in the file.`));
  });
  document.head.append(script);

  if (level !== "loose") seal();
}

void portFromParent().then((shell) => {
  const tell = (message: FromSandbox): void => shell.postMessage(message);
  const receive = serve(tell, run, snapshot);
  adviseOnBlockedCode((text) => tell({ type: "log", level: "warn", text }));
  preventNavigation((url) => tell({ type: "link", url }));
  addEventListener("pagehide", ({ persisted }) => {
    if (!persisted) tell({ type: "left" });
  });
  shell.onmessage = ({ data, ports: [port] }: MessageEvent<ToSandbox>) => {
    receive(data, port);
    if (data.type === "start" && data.focus) focus();
  };
});
