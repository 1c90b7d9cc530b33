// A new gadget from nothing.

import { href } from "../app/router.ts";
import { api } from "../app/server.ts";
import { ask } from "../ui/dialog.tsx";
import { Input } from "../ui/field.tsx";

const STARTER = {
  "client.js": `// This runs in the browser. \`gadget\` calls server.js.
document.body.innerHTML = \`
  <style>
    :root { color-scheme: light dark; background: Canvas }
    body { font: 1rem system-ui; text-align: center }
    h1 { margin-top: 20vh }
    button { padding: 0.5rem 1rem; font: inherit }
  </style>
  <h1>Hello</h1>
  <button></button>\`;

const button = document.querySelector("button");
const show = (count) => (button.textContent = \`Clicks: \${count}\`);

button.onclick = async () => show(await gadget.add(1));
show(await gadget.add(0));
`,
  "server.js": `// This runs on the server. What it stores is kept.
import { DurableObject } from "cloudflare:workers";

export class Gadget extends DurableObject {
  async add(amount) {
    const count = (await this.ctx.storage.get("count")) ?? 0;
    await this.ctx.storage.put("count", count + amount);
    return count + amount;
  }
}
`,
};

export function askToCreate(): void {
  const help = "It starts as a small counter, with its code open for you to change.";
  ask({
    title: "New gadget",
    content: <Input label="Title" name="title" required autofocus help={help} />,
    confirm: "Create",
    async run(field) {
      const id = await api().createGadget({ title: field("title").trim(), files: STARTER });
      location.assign(href(`/g/${id}#code`));
      return undefined;
    },
  });
}
