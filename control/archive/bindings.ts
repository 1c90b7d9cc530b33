// Binding requirements, ours and Cloudflare OS's. Theirs name a kind of resource by a URL pattern.

import { damaged } from "./errors.ts";

export interface Requirement {
  gatekeeper: string;
  kind?: string | undefined;
  description?: string | undefined;
  urlPattern?: string | undefined;
}

/** One kind of resource of one of our gatekeepers; `url` is the manifest's template. */
export interface Kind {
  gatekeeper: string;
  site: string;
  kind: string;
  url: string;
}

/** Cloudflare OS offers a resource only if its pattern is the same to the letter. */
const THEIR_PATTERNS: [gatekeeper: string, pattern: string][] = [
  ["github", "https://github.com/:owner/:repo"],
  ["github", "https://github.com/:owner/:repo/issues/:number"],
  ["github", "https://github.com/:owner/:repo/pull/:number"],
  ["google", "https://docs.google.com/document/d/:docId/*"],
  ["linear", "https://linear.app/:workspace/team/:teamKey{/:rest}*"],
  ["linear", "https://linear.app/:workspace/issue/:issueId{/:rest}*"],
];

/** Their other types of binding, and the gatekeepers that stand for them in a requirement. */
const AI_MODEL = "ai-model";
const AGENT_SPAWNER = "agent-spawner";

/** The kind of a resource that a gatekeeper of theirs offers, and ours of that name does not. */
const UNSUPPORTED = "unsupported";

const segmentsOf = (url: string) => url.replace(/(\/\*|\{\/:\w+\}\*|\/\{\.\.\.\})$/, "").split("/");

function fits({ site, url }: Kind, pattern: string): boolean {
  if (url === "{prefix}") return true;
  const ours = segmentsOf(url.replace("{site}", site));
  const theirs = segmentsOf(pattern);
  return (
    ours.length === theirs.length &&
    ours.every((segment, i) => segment.startsWith("{") || segment === theirs[i])
  );
}

function patternOf(kind: Kind): string {
  const known = THEIR_PATTERNS.find(([name, url]) => name === kind.gatekeeper && fits(kind, url));
  if (known) return known[1];
  return kind.url
    .replace("{prefix}", "https://*")
    .replace("{site}", kind.site)
    .replace("{...}", "*")
    .replace(/\{(\w+)[^}]*\}/g, ":$1");
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Its title and its suggested resource or model are left behind: they are the author's own. */
function requirementOf(name: string, binding: unknown, catalog: Kind[]): Requirement {
  const wrong = (cause: string) => damaged(`its binding ${JSON.stringify(name)} ${cause}`);
  if (!isRecord(binding)) throw wrong("is not an object");
  const text = (member: string) => {
    const value = binding[member] ?? "";
    if (typeof value !== "string") throw wrong(`has a ${member} that is not a string`);
    return value;
  };
  const description = text("description");
  if (text("type") === "aiModel") return { gatekeeper: AI_MODEL, description };
  if (text("type") === "agentSpawner") return { gatekeeper: AGENT_SPAWNER, description };
  if (text("type") !== "gatekeeper") throw wrong("is of an unknown type");
  const gatekeeper = text("gatekeeperName").toLowerCase();
  if (!gatekeeper) throw wrong("names no gatekeeper");

  const pattern = text("typeUrlPattern");
  // We write `kind` beside the pattern, which cannot say "any kind".
  if ("kind" in binding) return { gatekeeper, description, kind: text("kind") || undefined };
  const kinds = catalog.filter((kind) => kind.gatekeeper === gatekeeper);
  const kind = kinds.find((candidate) => fits(candidate, pattern))?.kind;
  if (kind) return { gatekeeper, description, kind };
  // Their older bindings have the resource's own URL in the pattern's place.
  const urlPattern = /\*|\/:/.test(pattern) ? pattern : undefined;
  return { gatekeeper, description, kind: kinds.length ? UNSUPPORTED : undefined, urlPattern };
}

export function requirementsOf(bindings: unknown, catalog: Kind[]): Record<string, Requirement> {
  if (bindings == null) return {};
  if (!isRecord(bindings)) throw damaged("its bindings are not a JSON object");
  return Object.fromEntries(
    Object.entries(bindings)
      .filter(([, binding]) => !(isRecord(binding) && binding.spawnerOnly))
      .map(([name, binding]) => [name, requirementOf(name, binding, catalog)]),
  );
}

function bindingOf(title: string, requirement: Requirement, catalog: Kind[]): object {
  const { gatekeeper, kind, description = "", urlPattern } = requirement;
  if (gatekeeper === AI_MODEL) return { type: "aiModel", title, description };
  if (gatekeeper === AGENT_SPAWNER) return { type: "agentSpawner", title, description, env: {} };
  const binding = { type: "gatekeeper", title, description, gatekeeperName: gatekeeper };
  if (urlPattern && (!kind || kind === UNSUPPORTED))
    return { ...binding, typeUrlPattern: urlPattern };
  // For "any kind", the last is taken: a manifest lists its narrower kinds first.
  const ours = catalog.findLast(
    (one) => one.gatekeeper === gatekeeper && (!kind || one.kind === kind),
  );
  const typeUrlPattern = urlPattern ?? (ours ? patternOf(ours) : "*");
  return { ...binding, typeUrlPattern, kind: kind ?? null };
}

export const bindingsOf = (requirements: Record<string, Requirement>, catalog: Kind[]): object =>
  Object.fromEntries(
    Object.entries(requirements).map(([name, one]) => [name, bindingOf(name, one, catalog)]),
  );
