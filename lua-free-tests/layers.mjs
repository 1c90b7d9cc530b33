// Checks that the folders of control/ depend one way. `make lint` runs it.
//
// usage: node lua-free-tests/layers.mjs [ROOT]
//
// Every directory is a folder of its own, apart from its parent. One depends on another if a file
// in it has an `#include "..."` or a relative import of a file there, even if only for a type.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { root as repository } from "./support/util.mjs";

const TOP = "control";
const ORDER_PAGE = "docs/architecture.md";
const ONLY_FOLDERS = ["control/kernel", "control/store"];

const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*"([^"]+)"/gm;
const IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?(?:\/[^"']*)?)["']/g;

const root = process.argv[2] ?? repository;
const read = (file) => readFileSync(join(root, file), "utf8");

const sourcesIn = (folder) =>
  readdirSync(join(root, folder), { withFileTypes: true })
    .flatMap((entry) =>
      entry.isDirectory() ? sourcesIn(join(folder, entry.name)) : join(folder, entry.name),
    )
    .filter((file) => /\.(c|h|tsx?|jsx?|mjs)$/.test(file))
    .sort();

const files = sourcesIn(TOP);
const folders = new Set(files.map(dirname));

// As the compiler looks for it. A header that is in neither place is made by the build.
const headerOf = (file, name) =>
  [join(dirname(file), name), join(TOP, name)].find((path) => existsSync(join(root, path)));

function moduleOf(file, name) {
  const path = join(dirname(file), name, ".");
  const isFile = files.some((source) => source.replace(/\.\w+$/, "") === path);
  return folders.has(path) && !isFile ? join(path, "index") : path;
}

/** Each is {from, to, where}: two different folders, and the line that joins them. */
function dependenciesOf(file) {
  const text = read(file);
  const [pattern, resolve] = /\.[ch]$/.test(file) ? [INCLUDE, headerOf] : [IMPORT, moduleOf];
  return [...text.matchAll(pattern)].flatMap(({ 1: name, index }) => {
    const target = resolve(file, name);
    if (!target || dirname(target) === dirname(file)) return [];
    const line = text.slice(0, index).split("\n").length;
    return { from: dirname(file), to: dirname(target), where: `${file}:${line}: "${name}"` };
  });
}

const dependencies = files.flatMap(dependenciesOf);

/** The dependencies that lead from `start` back to it by the fewest folders, if any do. */
function shortestCycle(start) {
  const paths = new Map([[start, []]]);
  for (const [folder, path] of paths) {
    for (const step of dependencies.filter(({ from }) => from === folder)) {
      if (step.to === start) return [...path, step];
      if (!paths.has(step.to)) paths.set(step.to, [...path, step]);
    }
  }
}

function cycles() {
  const found = new Map();
  for (const cycle of [...folders].sort().map(shortestCycle).filter(Boolean)) {
    const names = cycle.map(({ from }) => from);
    const lines = cycle.map(({ where }) => `\n    ${where}`).join("");
    const key = [...names].sort().join();
    if (!found.has(key)) found.set(key, `a cycle: ${[...names, names[0]].join(" -> ")}${lines}`);
  }
  return [...found.values()];
}

const looseFiles = () =>
  files
    .filter((file) => ONLY_FOLDERS.includes(dirname(file)))
    .map((file) => `${file} belongs in one of the folders of ${dirname(file)}/`);

/** Folder -> its row in the tables under "Source". Folders that share a row have no order. */
function statedOrder() {
  const section = read(ORDER_PAGE).match(/^## Source\n(.*?)(?=^## |(?!.))/ms)?.[1] ?? "";
  const rows = new Map();
  for (const { 1: cell, index } of section.matchAll(/^\|([^|\n]*)\|/gm)) {
    // In "`control/a/`, `b/`", the second is beside the first.
    const [first, ...others] = [...cell.matchAll(/`([^`]+)\/`/g)].map((match) => match[1]);
    if (!first?.startsWith(`${TOP}/`)) continue;
    for (const name of [first, ...others])
      rows.set(name.startsWith(`${TOP}/`) ? name : join(dirname(first), name), index);
  }
  return rows;
}

function misordered() {
  const rows = statedOrder();
  const rowOf = (folder) => rows.get(folder) ?? (folder === "." ? NaN : rowOf(dirname(folder)));
  return [
    ...[...rows.keys()]
      .filter((folder) => !existsSync(join(root, folder)))
      .map((folder) => `${ORDER_PAGE} lists ${folder}/, which does not exist`),
    ...[...folders]
      .filter((folder) => Number.isNaN(rowOf(folder)))
      .map((folder) => `${folder}/ has no row under "Source" in ${ORDER_PAGE}`),
    ...dependencies
      .filter(({ from, to }) => rowOf(from) < rowOf(to))
      .map(({ from, to, where }) => `${where}: ${to}/ comes after ${from}/ in ${ORDER_PAGE}`),
  ];
}

const problems = [...cycles(), ...looseFiles(), ...misordered()];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length ? 1 : 0;
