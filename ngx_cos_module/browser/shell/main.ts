// The script of /g/ID.

import { Shell } from "./shell.ts";

document.getElementById("unloaded")?.remove();
const { base = "", gadget = "", ui = "" } = document.body.dataset;
void new Shell(base, gadget, ui).run();
