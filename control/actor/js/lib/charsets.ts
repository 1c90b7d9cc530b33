/** The Encoding Standard's encodings other than UTF-8, decoded by ICU. */
import type { Decode } from "lib:text";
import { decodeLatin1 } from "native:bytes";
import * as icu from "native:unicode";

/** Each encoding's further labels, as a pattern. */
const LABELS: Record<string, string> = {
  "utf-16le": "utf-16|ucs-2|unicode|csunicode|iso-10646-ucs-2|unicodefeff",
  "utf-16be": "unicodefffe",
  "windows-1252":
    "(x-)?cp1252|(us-)?ascii|ansi_x3\\.4-1968|(cp|ibm)819|(csiso)?latin1|l1|iso-ir-100|" +
    "iso[-_]?8859-?1|iso_8859-1:1987",
  "windows-1254": "(x-)?cp1254|(csiso)?latin5|l5|iso-ir-148|iso[-_]?8859-?9|iso_8859-9:1989",
  "windows-874": "dos-874|tis-620|iso-?8859-?11",
  "iso-8859-2": "(csiso)?latin2|l2|iso-ir-101|iso_8859-2:1987",
  "iso-8859-3": "(csiso)?latin3|l3|iso-ir-109|iso_8859-3:1988",
  "iso-8859-4": "(csiso)?latin4|l4|iso-ir-110|iso_8859-4:1988",
  "iso-8859-5": "(csisolatin)?cyrillic|iso-ir-144|iso_8859-5:1988",
  "iso-8859-6":
    "(csisolatin)?arabic|asmo-708|ecma-114|iso-ir-127|csiso88596[ei]|iso-8859-6-[ei]|" +
    "iso_8859-6:1987",
  "iso-8859-7":
    "(csisolatin)?greek|greek8|ecma-118|elot_928|iso-ir-126|sun_eu_greek|iso_8859-7:1987",
  "iso-8859-8": "(csisolatin)?hebrew|visual|iso-ir-138|csiso88598e|iso-8859-8-e|iso_8859-8:1988",
  "iso-8859-8-i": "csiso88598i|logical",
  "iso-8859-10": "(csiso)?latin6|l6|iso-ir-157",
  "iso-8859-15": "csisolatin9|l9",
  ibm866: "(cp|csibm)?866",
  "koi8-r": "cskoi8r|koi8?|koi8_r",
  "koi8-u": "koi8-ru",
  macintosh: "csmacintosh|mac|x-mac-roman",
  "x-mac-cyrillic": "x-mac-ukrainian",
  gbk: "chinese|(cs)?gb2312|csiso58gb231280|gb_2312(-80)?|iso-ir-58|x-gbk",
  gb18030: "gb18030",
  big5: "big5-hkscs|(cn-|cs|x-x-)big5",
  "euc-jp": "cseucpkdfmtjapanese|x-euc-jp",
  "iso-2022-jp": "csiso2022jp",
  shift_jis: "csshiftjis|ms932|ms_kanji|shift-jis|(x-)?sjis|windows-31j",
  "euc-kr": "cseuckr|csksc56011987|iso-ir-149|korean|ks_c_5601-198[79]|ksc_?5601|windows-949",
  "x-user-defined": "x-user-defined",
};

/** Where the standard means a superset of what ICU knows by the same name. */
const CONVERTERS: Record<string, string> = {
  gbk: "gb18030",
  big5: "big5-hkscs",
  "euc-kr": "windows-949",
};

/** The encoding's name for a trimmed, lower-case label. */
export function findEncoding(label: string): string {
  const numbered = label
    .replace(/^(?:x-)?cp(?=125)/, "windows-")
    .replace(/^iso[-_]?8859-?/, "iso-8859-");
  if (/^(windows-125[0-8]|iso-8859-([2-8]|1[0345]))$/.test(numbered)) return numbered;
  for (const [name, labels] of Object.entries(LABELS)) {
    if (label === name || new RegExp(`^(${labels})$`).test(label)) return name;
  }
  throw new RangeError(`"${label}" is not a valid encoding.`);
}

export function openDecoder(encoding: string, fatal: boolean): Decode {
  if (encoding === "x-user-defined") {
    const shift = (high: string): string => String.fromCharCode(0xf700 + high.charCodeAt(0));
    return (bytes) => decodeLatin1(bytes).replace(/[\x80-\xff]/g, shift);
  }
  const converter = icu.openConverter(CONVERTERS[encoding] ?? encoding, fatal);
  return (bytes, last) => icu.convert(converter, bytes, last);
}
