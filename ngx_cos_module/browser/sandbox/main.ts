// The first script in the gadget's frame at the `sealed` level.

import { type FromSandbox, portFromParent, type ToSandbox } from "../common/messages.ts";
import { guard, seal } from "../guard/install.ts";
import { adviseOnBlockedCode } from "./advice.ts";
import { listen } from "./listen.ts";
import { preventNavigation } from "./navigation.ts";
import { CLIENT_FILE } from "./report.ts";
import { serve } from "./serve.ts";
import { snapshot } from "./snapshot.ts";

const guarded = guard();

function run(code: string, globals: object): void {
  Object.assign(globalThis, globals);

  const script = document.createElement("script");
  script.type = "module";
  script.textContent = `${code}\n//# sourceURL=${CLIENT_FILE}`;
  script.addEventListener("error", () => {
    reportError(
      new TypeError(`${CLIENT_FILE} can import only data: modules. Put the code in the file.`),
    );
  });
  document.head.append(script);

  // The module has passed the policy by now, though it runs later. It is the last script that does.
  if (!guarded) seal();
}

void portFromParent().then((shell) => {
  const tell = (message: FromSandbox): void => shell.postMessage(message);
  const receive = serve(tell, run, snapshot);
  adviseOnBlockedCode((text) => tell({ type: "log", level: "warn", text }));
  preventNavigation((url) => tell({ type: "link", url }));
  listen("pagehide", ({ persisted }) => {
    if (!persisted) tell({ type: "left" });
  });
  shell.onmessage = ({ data, ports: [port] }: MessageEvent<ToSandbox>) => {
    receive(data, port);
    if (data.type === "start" && data.focus) focus();
  };
});
