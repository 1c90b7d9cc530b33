// The script of /g/ID.

import { Shell } from "./shell.ts";

const { base = "", gadget = "", ui = "" } = document.body.dataset;
void new Shell(base, gadget, ui).run();
