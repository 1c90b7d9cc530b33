// The script of every page of the Workshop.

import { render } from "preact";
import { App } from "./app.tsx";

const root = document.getElementById("workshop");
if (root) render(<App />, root);
