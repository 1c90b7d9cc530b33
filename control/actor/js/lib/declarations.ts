// Describes a running gadget's methods as TypeScript, with what its source's JSDoc says of them.
import { DurableObject } from "lib:workers";

/** No client can call these (bridge/target.c). */
const HIDDEN = /^(constructor|ctx|env|alarm|fetch|connect|webSocket(Message|Close|Error))$/;
const CLOSERS: Record<string, string | undefined> = { "(": ")", "[": "]", "{": "}" };
const TOKEN =
  /\/\*[\s\S]*?\*\/|\/\/.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|[\s\S]/g;

/** What is between the first bracket in `text` and its partner, split at its own commas. */
function bracketed(text: string, opener: string): { parts: string[]; rest: string } {
  const parts = [""];
  const open: string[] = [];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (/^\/[*/]/.test(token) || (!open.length && token !== opener)) continue;
    const closer = CLOSERS[token];
    if (token === open.at(-1)) open.pop();
    if (!open.length && !closer) return { parts, rest: text.slice(index + 1) };
    if (token === "," && open.length === 1) parts.push("");
    else if (open.length) parts[parts.length - 1] += token;
    if (closer) open.push(closer);
  }
  return { parts: [], rest: "" };
}

/** The comment that ends just before the method's own text. */
function commentOf(text: string, sources: string[]): string {
  for (const source of sources) {
    const before = source.slice(0, Math.max(source.indexOf(text), 0)).trimEnd();
    const block = before.slice(before.lastIndexOf("/*"));
    if (block.startsWith("/**") && block.endsWith("*/")) return block;
    const lines = before.split("\n");
    const from = lines.findLastIndex((line) => !line.trimStart().startsWith("//")) + 1;
    if (from < lines.length) return lines.slice(from).join("\n").trim();
  }
  return "";
}

/** The type that each `@param` and `@returns` gives, and the first word after it. */
function tagsOf(comment: string): { tag: string; type: string; name: string }[] {
  return [...comment.matchAll(/@(param|returns?)\s*(?=\{)/g)].map(({ 1: tag = "", index }) => {
    const { parts, rest } = bracketed(comment.slice(index).replace(/\n\s*\*/g, " "), "{");
    return { tag, type: parts.join(",").trim() || "any", name: /\S+/.exec(rest)?.[0] ?? "" };
  });
}

function parametersOf(text: string, comment: string): string {
  const tags = tagsOf(comment).filter(({ tag, name }) => tag === "param" && !name.includes("."));
  const parts = bracketed(text, "(").parts.map((part) => part.trim());
  let optional = false;
  const declared = parts.filter(Boolean).map((part, at) => {
    const [, rest = "", word] = /^(\.\.\.)?\s*([\p{ID_Continue}$]+)?/u.exec(part) ?? [];
    const tag = word ? tags.find(({ name }) => name.split(/[^\w$]/).includes(word)) : tags[at];
    const after = word ? part : bracketed(part, part[0] ?? "").rest;
    optional ||= after.includes("=") || Boolean(tag?.name.startsWith("["));
    if (rest) return `...${word ?? "rest"}: ${tag ? `(${tag.type.replace("...", "")})` : "any"}[]`;
    const keys = part.startsWith("{") ? bracketed(part, "{").parts : [];
    const members = keys.flatMap((key) => /^\s*([\w$]+)/.exec(key)?.[1] ?? []);
    const shape = members.length ? `{ ${members.map((key) => `${key}?: any`).join("; ")} }` : "any";
    return `${word ?? `arg${at + 1}`}${optional ? "?" : ""}: ${tag?.type ?? shape}`;
  });
  return declared.join(", ");
}

function declare(name: string, property: PropertyDescriptor, sources: string[] | null): string {
  const key = /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
  const text = Function.prototype.toString.call(property.get ?? property.value);
  const comment = sources ? commentOf(text, sources) : "";
  const result = tagsOf(comment).find(({ tag }) => tag !== "param")?.type ?? "any";
  const promised = result.startsWith("Promise<") ? result : `Promise<${result}>`;
  const line = property.get
    ? `readonly ${key}: ${promised};`
    : `${key}(${sources ? parametersOf(text, comment) : "...args: any[]"}): ${promised};`;
  const lines = [...(comment ? comment.split("\n") : []), line].map((each) => each.trim());
  return lines.map((each) => `${each.startsWith("*") ? "   " : "  "}${each}\n`).join("");
}

/** With no `sources`, the caller may not read the code, and learns only the names. */
export function declarations(gadget: object, sources: string[] | null): string {
  const members = new Map<string, string>();
  const ends: unknown[] = [null, Object.prototype, DurableObject.prototype];
  for (let at = Object.getPrototypeOf(gadget); !ends.includes(at); at = Object.getPrototypeOf(at)) {
    for (const [name, property] of Object.entries(Object.getOwnPropertyDescriptors(at))) {
      const callable = typeof (property.get ?? property.value) === "function";
      if (callable && !HIDDEN.test(name) && !members.has(name)) {
        members.set(name, declare(name, property, sources));
      }
    }
  }
  return `interface Gadget {\n${[...members.values()].join("")}}\n`;
}
