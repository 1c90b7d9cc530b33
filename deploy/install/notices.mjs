// Prints the licences of what is built into the programs. The bundles have their own stripped.
//
// usage: node deploy/install/notices.mjs
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const read = (...path) => readFileSync(join(...path), "utf8");
const section = (title, text) => `\n${"=".repeat(78)}\n${title}\n\n${text.trim()}\n`;

const SQLITE = section(
  "SQLite",
  `Where the system's is too old, a copy is installed beside cos-actor. It is in the public domain:
https://www.sqlite.org/copyright.html`,
);

function npmPackage([folder, { version }]) {
  const files = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map(({ name }) => read(folder, name));
  if (!files.length) throw new Error(`${folder} has no licence file`);
  return section(`${folder.split("node_modules/").at(-1)} ${version}`, files.join("\n\n"));
}

// The optional ones are esbuild's programs, one for each platform.
const packages = Object.entries(JSON.parse(read("package-lock.json")).packages).filter(
  ([folder, { dev, optional, devOptional }]) => folder && !dev && !optional && !devOptional,
);

console.log("ngx_cos is built with this software, and includes parts of it.");
console.log([SQLITE, ...packages.map(npmPackage)].join(""));
