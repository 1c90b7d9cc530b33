// usage: node canada.mjs FOLDER
// Programs rely on Canadian English for dates such as 2026-01-31, but ICU 72 has the American order.
// If this ICU does, writes the source of a mended en_CA to FOLDER.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

const FORMATS = `Md { "MM-dd" } MMdd { "MM-dd" } MEd { "E, MM-dd" }
  yM { "y-MM" } yMd { "y-MM-dd" } yMEd { "E, y-MM-dd" }`;
const icu = String(execFileSync("derb", ["-s", "ICUDATA", "-c", "en_CA.res"]));
const mended = icu.replace(/"M\/d\/yy"(.*?)MMdd { "MM\/dd" }/s, `"y-MM-dd"$1${FORMATS}`);
if (mended !== icu)
  writeFileSync(
    `${process.argv[2]}/en_CA.txt`,
    mended.replace(/^( +)([^\s"]+)( ?{)/gm, '$1"$2"$3'),
  );
