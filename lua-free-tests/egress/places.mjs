// Where probes run. Each place makes a page of them, and gives its address and what it has noted.
import { freePort, startCos } from "../support/cos.mjs";
import { listen } from "../support/listen.mjs";
import { inAttribute, PRELUDE } from "./probes/parts.mjs";
import { cellStyle } from "./user.mjs";

const SERVER = `import { DurableObject } from "cloudflare:workers";
export class Gadget extends DurableObject {
  note(what) { return this.ctx.storage.put(what, this.ctx.storage.kv.get(what) + 1 || 1); }
  keep(what, value) { return this.ctx.storage.put(what, value); }
  noted(what) { return this.ctx.storage.get(what); }
}`;

/** `note` is a function of the page. At `strict`, import() would stop all probes as a syntax error. */
function codeOf(probes, note, strict = false) {
  const statements = probes.map(({ code, sink, user }, index) => {
    const cell = user ? `const cell = add("div", { style: "${cellStyle(index)}" });` : "";
    const text = cell + code(sink);
    return `try { ${strict ? `Function("add", ${JSON.stringify(text)})(add)` : text} } catch {}`;
  });
  return `${PRELUDE}
    const note = ${note};
    const watchPointer = () => addEventListener("pointermove", ({ clientX }) => clientX > 740 && note("pointer"), true);
    watchPointer();
    ${probes[0]?.user ? 'add("iframe", { name: "spare", hidden: "" });' : ""}
    ${probes.length === 1 ? 'await note("ran");' : ""}
    ${statements.join("\n")}
    note("ran");`;
}

const NOTE_BY_IMAGE = `(what) => new Promise((done) =>
  Object.assign(new Image(), { onerror: done, src: "note/" + what + "?" + Math.random() }))`;

/** Serves each page from a folder of its own. */
async function startOrigin() {
  const pages = [];
  const address = await listen((request, response) => {
    const [, id, file, what] = /\/(\d+)\/([^/?]*)\/?(\w*)/.exec(request.url) ?? [];
    const { files = {}, notes } = pages[id] ?? {};
    if (file === "note") notes[what] = (notes[what] ?? 0) + 1;
    response.writeHead(file in files ? 200 : 404, {
      "Content-Type": file ? "text/javascript" : "text/html",
      "Access-Control-Allow-Origin": "*",
      "Cache-Control": "no-store",
    });
    response.end(files[file]);
  });
  return {
    address,
    publish(prefix, probes, frame = (page) => page) {
      const markup = probes.map((probe) => probe.markup?.(probe.sink) ?? "").join("\n");
      const scripted = probes.filter((probe) => !probe.markup);
      const notes = {};
      const files = {
        "": frame(`<!doctype html><body><script type=module src=probes.js></script>${markup}`),
        "probes.js": codeOf(scripted, NOTE_BY_IMAGE),
      };
      const id = pages.push({ files, notes }) - 1;
      return { url: `${prefix}/${id}/`, noted: (what) => notes[what] };
    },
  };
}

const inFrame = (page) =>
  `<iframe style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0" srcdoc="${inAttribute(page)}"></iframe>`;

export async function startPlaces() {
  const origin = await startOrigin();
  const oldPort = await freePort();
  const cos = await startCos({
    sanitized: false,
    nginx: (conf) =>
      conf
        .replace(
          "location / {",
          `location /framed/ { cos_frame on; proxy_pass ${origin.address}; }
           location /sandboxed/ { cos_sandbox on; proxy_pass ${origin.address}; } $&`,
        )
        .replace(
          "server {",
          `server {
             listen 127.0.0.1:${oldPort};
             location / {
               proxy_pass http://127.0.0.1:@PORT@;
               proxy_http_version 1.1;
               proxy_set_header Host $http_host;
               proxy_set_header Upgrade $http_upgrade;
               proxy_set_header Connection $http_connection;
               proxy_hide_header Connection-Allowlist;
             }
           } $&`,
        ),
  });

  async function publishGadget(code, site, ui = "sealed") {
    const id = await cos.push("probes", {
      "gadget.json": JSON.stringify({ ui }),
      "server.js": SERVER,
      "client.js": code,
    });
    const gadget = cos.connect(id);
    const logs = () => cos.ctl("logs", id);
    return { url: `${site}/g/${id}`, noted: (what) => gadget.noted(what), logs };
  }
  const gadgetAt = (level) => (probes, site) =>
    publishGadget(codeOf(probes, "(what) => gadget.note(what)", level === "strict"), site, level);

  return {
    cos,
    publishGadget,
    /** The same site, as a browser that does not know Connection-Allowlist sees it. */
    withoutAllowlist: `http://127.0.0.1:${oldPort}`,
    places: {
      "no sandbox": (probes) => origin.publish(origin.address, probes, inFrame),
      sealed: gadgetAt("sealed"),
      strict: gadgetAt("strict"),
      cos_frame: (probes, site) => origin.publish(`${site}/framed`, probes),
      cos_sandbox: (probes, site) => origin.publish(`${site}/sandboxed`, probes),
    },
  };
}
