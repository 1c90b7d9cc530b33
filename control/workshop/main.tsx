// The script of every page of the Workshop.

import { render } from "preact";
import { App } from "./app.tsx";

document.getElementById("unloaded")?.remove();
const root = document.getElementById("workshop");
if (root) render(<App />, root);
