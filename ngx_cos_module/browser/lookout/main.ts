// Is inside the Workshop's page and the shell's, and says why the page cannot work where a proxy is
// to blame. It acts on failures and never on a timer, so a slow network shows nothing.

import { button, linkButton, type Panel, panel } from "../common/dom.ts";
import { ASK_DOCTOR, blame, whyUnusable } from "../common/front.ts";

/** Where nginx takes the mount point to be, and this page's path below that. */
const { origin = "", base = "", path = "", configured } = document.currentScript?.dataset ?? {};
const ours = `${origin}${base}/`;

/** The mount point as the browser sees it, unless the rest of the path was rewritten too. */
const seenBase = location.pathname.endsWith(path)
  ? location.pathname.slice(0, -path.length).replace(/\/+$/, "")
  : base;
const seen = `${location.origin}${seenBase}/`;

// Read now, since the Workshop takes a link's secret out of the address.
const query = location.search + location.hash;

let shown = false;

function show(content: Panel): void {
  if (shown) return;
  shown = true;
  const node = panel(content);
  // The page's style may be blocked as well. These properties are not subject to its policy.
  document.documentElement.style.colorScheme = "light dark";
  document.body.style.display = "block";
  node.style.cssText =
    "max-width:40rem;margin:15vh auto;padding:1.5rem;font:16px/1.5 system-ui,sans-serif;text-align:left;overflow-wrap:anywhere";
  node.querySelector("pre")?.style.setProperty("white-space", "pre-wrap");
  node.role = "alert";
  document.title = content.title;
  document.body.replaceChildren(node);
}

function wrongAddress(): Panel {
  const command = `cos_public_url ${seen};`;
  const title = "This server does not know its address";
  if (configured === undefined) {
    const text = `You opened it at ${seen}, but nginx takes it to be at ${ours}, so a proxy changes the address on the way. Whoever runs the server can mend that: put this line beside cos_pass in nginx’s configuration, give cosd the same address as COS_PUBLIC_URL, and reload nginx. Then open your link again.`;
    return { title, text, command };
  }
  const href = ours + path.slice(1) + query;
  return {
    title: "This server has another address",
    text: `You opened it at ${seen}, but it is set up for ${ours}. If that is a mistake, whoever runs the server can change this line of nginx’s configuration, and cosd’s COS_PUBLIC_URL with it.`,
    command,
    actions: [linkButton(`Open it at ${ours}`, href)],
  };
}

/** cos_allow_origin may admit this origin. If not, asking also puts the cause in nginx's log. */
async function isOriginRefused(): Promise<boolean> {
  const reply = await fetch(`${seenBase}/healthz?cos-check`, { method: "POST" }).catch(() => {});
  return reply?.status === 403 && reply.headers.has("Cos-Address");
}

async function checkOrigin(): Promise<void> {
  // Meanwhile the page would give a wrong reason for being refused.
  document.documentElement.style.visibility = "hidden";
  if (await isOriginRefused()) show(wrongAddress());
  document.documentElement.style.visibility = "";
}

async function explainFailure(url: string): Promise<void> {
  if (seen !== ours) return show(wrongAddress());
  const cause = await whyUnusable(url, "text/javascript");
  show({
    title: "This page could not load its script",
    text: cause ?? `The connection may have been lost, so try again. ${ASK_DOCTOR}`,
    actions: [button("Reload", () => location.reload())],
  });
}

document.getElementById("unloaded")?.remove();
if (origin !== location.origin) void checkOrigin();

// Our own policies let a page reach its server.
document.addEventListener("securitypolicyviolation", (event) => {
  const { effectiveDirective, disposition, blockedURI, originalPolicy } = event;
  const isOurs = blockedURI.split("/")[2] === location.host;
  if (isOurs && effectiveDirective === "connect-src" && disposition === "enforce") {
    const text = blame(`Content-Security-Policy: ${originalPolicy}`);
    show({ title: "This page is cut off from its server", text });
  }
});

// A module's failure is reported only once the page has been parsed, and so after this.
const script = document.querySelector<HTMLScriptElement>("script[type=module]");
script?.addEventListener("error", () => void explainFailure(script.src));
