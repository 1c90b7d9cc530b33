// The script of /g/ID.

import { Shell } from "./shell.ts";

const { base = "", gadget = "" } = document.body.dataset;
void new Shell(base, gadget).run();
