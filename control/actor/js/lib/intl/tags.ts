/** Unicode locale identifiers (UTS 35): taking them apart, and their canonical form. */
import { maximize, normalize, resourceText } from "native:locales";
import { cached } from "./options.ts";

export const LANGUAGE = "[a-z]{2,3}|[a-z]{5,8}";
export const SCRIPT = "[a-z]{4}";
export const REGION = "[a-z]{2}|\\d{3}";
export const VARIANT = "[a-z\\d]{5,8}|\\d[a-z\\d]{3}";

const TAG = new RegExp(
  `^(${LANGUAGE})(?:-(${SCRIPT}))?(?:-(${REGION}))?((?:-(?:${VARIANT}))*)` +
    "((?:-[a-wyz\\d](?:-[a-z\\d]{2,8})+)*)(-x(?:-[a-z\\d]{1,8})+)?$",
  "i",
);
const TAG_MAX = 255;

export function whole(pattern: string): RegExp {
  return new RegExp(`^(?:${pattern})$`, "i");
}

export interface Tag {
  language: string;
  script?: string;
  region?: string;
  variants: string[];
  /** Of the "-u-" extension. The key "" holds its attributes. */
  keywords: Map<string, string>;
  /** The other extensions, and then the private part, each with its first hyphen. */
  extensions: string[];
  privateUse: string;
}

function parseKeywords(extension: string): Map<string, string> {
  const [attributes, ...keywords] = extension.slice("-u".length).split(/-(?=[a-z\d]{2}(?:-|$))/);
  const map = new Map<string, string>(attributes ? [["", attributes.slice(1)]] : []);
  for (const keyword of keywords) {
    if (!map.has(keyword.slice(0, 2))) map.set(keyword.slice(0, 2), keyword.slice(3));
  }
  return map;
}

export function parseTag(text: string): Tag {
  const match = text.length <= TAG_MAX && TAG.test(text) && TAG.exec(text.toLowerCase());
  const [, language, script, region, variantText = "", extensionText = "", privateUse = ""] =
    match || [];
  const variants = variantText.split("-").slice(1);
  const extensions = extensionText.split(/(?=-.-)/).filter(Boolean);
  const once = [...variants, ...extensions.map((extension) => extension[1])];
  if (!language || new Set(once).size < once.length) {
    throw new RangeError(`Invalid language tag: ${text}`);
  }
  return {
    language,
    script: script && script[0].toUpperCase() + script.slice(1),
    region: region?.toUpperCase(),
    variants,
    keywords: parseKeywords(extensions.find((extension) => extension[1] === "u") ?? ""),
    extensions: extensions.filter((extension) => extension[1] !== "u"),
    privateUse,
  };
}

export function baseName({ language, script, region, variants }: Tag): string {
  return [language, script, region, ...variants].filter(Boolean).join("-");
}

export type Keywords = Iterable<[key: string, value: string | undefined]>;

/** The "-u-" extension for those that have a value. */
export function keywordText(keywords: Keywords): string {
  const subtags = [...keywords]
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([key, value]) => [key, value === "true" ? "" : value])
    .filter(Boolean);
  return subtags.length ? `-u-${subtags.join("-")}` : "";
}

export function tagText(tag: Tag): string {
  const extensions = [...tag.extensions, keywordText(tag.keywords)].sort();
  return baseName(tag) + extensions.join("") + tag.privateUse;
}

function alias(table: string, code: string | undefined): string | undefined {
  return code && resourceText("metadata", "alias", table, code, "replacement");
}

/** Such as "iw" to "he", "sh" to "sr-Latn" and "DD" to "DE". */
function replaceAliases(tag: Tag): void {
  const variant = tag.variants.find((each) => alias("language", `${tag.language}_${each}`));
  const language = alias("language", variant ? `${tag.language}_${variant}` : tag.language);
  if (language) {
    const better = parseTag(language.replaceAll("_", "-"));
    tag.language = better.language;
    tag.script ??= better.script;
    tag.region ??= better.region;
    tag.variants = tag.variants.filter((each) => each !== variant);
  }
  tag.script = alias("script", tag.script) ?? tag.script;
  tag.variants = tag.variants.map((each) => alias("variant", each) ?? each).sort();
  const successors = alias("territory", tag.region)?.split(" ");
  if (!successors) return;
  const likely = parseTag(maximize(baseName({ ...tag, region: undefined }))).region;
  tag.region = successors.find((region) => region === likely) ?? successors[0];
}

export const canonicalKeyword = cached((key: string, value: string): string => {
  if (key === "") return value;
  return parseTag(normalize(`und${keywordText([[key, value]])}`)).keywords.get(key) ?? value;
});

export const canonicalTag = cached((text: string): string => {
  const tag = parseTag(text);
  replaceAliases(tag);
  for (const [key, value] of tag.keywords) tag.keywords.set(key, canonicalKeyword(key, value));
  return tagText(tag);
});
