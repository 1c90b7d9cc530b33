// usage: node convert.mjs TZDATA.ZI FOLDER
// If FOLDER/tzif, which zic made, is newer than ICU's rules, writes there the sources of ICU's
// zoneinfo64 (offsets) and metaZones (which zone is called "Central Time", and when).
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const [source, folder] = process.argv.slice(2);
const dump = (name) => String(execFileSync("derb", ["-s", "ICUDATA", "-c", `${name}.res`]));
const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const [icu, tzdata] = [dump("zoneinfo64"), readFileSync(source, "utf8")];
const section = (name) => icu.match(RegExp(`^ {4}${name}{(.*?)^ {4}}`, "ms"))[1];
const [icuVersion] = all(icu, /TZVersion { "(\w+)/g);
const [version] = all(tzdata, /^# version (\d{4}[a-z]+)/g);
if (!version) throw new Error(`${source} does not begin with a line such as "# version 2025b"`);
if (version <= icuVersion) process.exit();

// A TZif file (RFC 9636) as periods of one offset each, and the yearly rule that follows them.
function parse(file) {
  const header = file.indexOf("TZif", 4);
  const [count, data] = [file.readInt32BE(header + 32), header + 44];
  const periods = [];
  for (let i = -1; i < count; i++) {
    const type = data + 9 * count + (i < 0 ? 0 : 6 * file[data + 8 * count + i]);
    const [offset, dst] = [file.readInt32BE(type), file[type + 4]];
    if (offset === periods.at(-1)?.offset && dst === periods.at(-1).dst) continue;
    periods.push({ from: i < 0 ? NaN : Number(file.readBigInt64BE(data + 8 * i)), offset, dst });
  }
  // Ireland and Morocco save a negative hour in winter. For ICU, their summer is daylight time.
  const around = (i) => [periods[i - 1] ?? periods[i], periods[i + 1] ?? periods.at(i - 1)];
  for (const [i, period] of periods.entries())
    period.negative = period.dst && around(i).every((p) => !p.dst && p.offset > period.offset);
  let raw = periods[0].offset;
  for (const [i, period] of periods.entries()) {
    const summer = i < periods.length - 1 && around(i).every((p) => p.negative);
    if (period.dst ? period.negative : !summer) raw = period.offset;
    else if (raw >= period.offset || period.offset - raw > 7200) raw = period.offset - 3600;
    period.raw = raw;
  }
  return { periods, yearly: all(file.toString("latin1").split("\n").at(-2), /,M([^,]+)/g) };
}

// POSIX's "month.week.weekday/time" as ICU's "this weekday on or after that day, by the clock".
function change(text) {
  const [month, week, weekday, hours = 2, minutes = 0] = text.split(/[./:]/).map(Number);
  const time = hours * 3600 + (text.includes("-") ? -minutes : minutes) * 60;
  const days = time === 86400 ? 0 : Math.floor(time / 86400);
  const day = (week < 5 ? 7 * week : new Date(Date.UTC(2001, month, 0)).getUTCDate()) - 6 + days;
  return [month - 1, day, -1 - ((weekday + days + 7) % 7), time - days * 86400, 0];
}

let [rules, metaZones] = [section("Rules"), dump("metaZones")];

function convert(name, index) {
  const { periods, yearly } = parse(read(name));
  const [changes, last] = [periods.slice(1), periods.at(-1)];
  const type = ({ raw, offset }) => `${raw},${offset - raw}`;
  const types = [...new Set(periods.map(type))];
  const times = (era) => changes.map((p) => p.from).filter((t) => era(t, t === (t | 0)));
  const halves = (time) => [Math.floor(time / 2 ** 32), time | 0];
  const fields = [
    ["transPre32:intvector", times((time, fits) => !fits && time < 0).flatMap(halves)],
    ["trans:intvector", times((_, fits) => fits)],
    ["transPost32:intvector", times((time, fits) => !fits && time > 0).flatMap(halves)],
    ["typeOffsets:intvector", types],
    ["typeMap:bin", Buffer.from(changes.map((p) => types.indexOf(type(p)))).toString("hex")],
  ];
  if (yearly.length) {
    if (changes.slice(-2).some((p) => p.negative)) yearly.reverse();
    const saving = Math.abs(last.offset - periods.at(-2).offset);
    rules += `z${index}:intvector { ${yearly.flatMap(change)}, ${saving} }\n`;
    fields.push(["finalRule", `"z${index}"`], ["finalRaw:int", last.raw]);
    fields.push(["finalYear:int", new Date(last.from * 1000).getUTCFullYear() + 1]);
  }
  const since = Date.UTC(icuVersion.slice(0, 4)) / 1000;
  for (const [i, { from, raw }] of changes.entries())
    if (from >= since && raw !== periods[i].raw) endName(name, from);
  return `{ ${fields.map(([key, value]) => (`${value}` ? `${key} { ${value} }` : "")).join(" ")} }`;
}

// A zone whose standard time has moved since ICU named it goes by its offset from then on.
function endName(name, time) {
  const end = new Date(time * 1000).toISOString().slice(0, 16).replace("T", " ");
  const entry = `( ${name.replaceAll("/", ":")}{(?:\\s*{[^}]*})*?\\s*{\\s*"\\w+",)`;
  const open = RegExp(`${entry}\\s*(?:"([^"]+)",\\s*"9999[^"]+",\\s*)?}`);
  const close = (old, head, from = "1970-01-01 00:00") =>
    from < end ? `${head} "${from}", "${end}" }` : old;
  metaZones = metaZones.replace(open, close);
}

// ICU's names all stay, and a new spelling of one (Kyiv for Kiev) becomes a link to it.
const read = (name) => readFileSync(`${folder}/tzif/${name}`);
const inTzdata = (name) => existsSync(`${folder}/tzif/${name}`);
const [known, regions] = ["Names", "Regions"].map((name) => all(section(name), /"(.+)"/g));
const oldZones = all(section("Zones"), /^ {8}(:int.*?$|{.*?^ {8}})/gms);
const names = [...new Set([...known, ...all(tzdata, /^(?:Z|L \S+) (\S+)/gm)])].sort();
const link = (name) => `:int { ${names.indexOf(name)} }`;
const zones = names.map((name, index) => {
  const old = oldZones[known.indexOf(name)];
  if (!inTzdata(name))
    return old.replace(/links:.*/, "").replace(/^:int { (\d+) }/, (_, to) => link(known[to]));
  const same = !old && known.find((other) => inTzdata(other) && read(other).equals(read(name)));
  return same ? link(same) : convert(name, index);
});
const countries = readFileSync(source.replace(/[^/]*$/, "zone.tab"), "utf8");
const region = (name) =>
  regions[known.indexOf(name)] ?? all(countries, RegExp(`^(..)\t.*\t${name}\\s`, "gm"))[0] ?? "001";
const strings = (list) => list.map((text) => `"${text}",`).join("\n");
metaZones = metaZones.replace(/^( +)(\S+){/gm, '$1"$2"{');
writeFileSync(`${folder}/metaZones.txt`, metaZones.replace(/^metaZones/m, "$&:table(nofallback)"));
writeFileSync(
  `${folder}/zoneinfo64.txt`,
  `zoneinfo64:table(nofallback) { TZVersion { "${version}" } Zones:array { ${zones.join("\n")} }
  Names { ${strings(names)} } Regions { ${strings(names.map(region))} } Rules { ${rules} } }`,
);
