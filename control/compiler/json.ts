// Checks a JSON module. Engines do not say where JSON.parse() went wrong.
import { ParseError } from "./parser.ts";

const TOKEN =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them in strings
  /[ \t\n\r]*("(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|[[\]{}:,]|)/y;

function throwAtMistake(text: string): void {
  let token = "";
  let end = 0;
  const next = (): void => {
    TOKEN.lastIndex = end;
    token = TOKEN.exec(text)?.[1] ?? "";
    end = TOKEN.lastIndex;
  };
  const expect = (wanted: string, found: boolean): void => {
    if (!found) throw new ParseError(end - token.length, `Expected ${wanted} in JSON`);
    next();
  };
  const value = (): void => {
    const closer = { "[": "]", "{": "}" }[token];
    expect("a value", /^[^\]}:,]/.test(token));
    for (let first = true; closer && token !== closer; first = false) {
      if (!first) expect(`"," or "${closer}"`, token === ",");
      if (closer === "}") {
        expect("a name in double quotes", token.startsWith('"'));
        expect('":"', token === ":");
      }
      value();
    }
    if (closer) next();
  };
  next();
  value();
  expect("nothing more", !token && end === text.length);
}

export function checkJson(text: string): void {
  try {
    JSON.parse(text);
  } catch (error) {
    throwAtMistake(text);
    throw error;
  }
}
