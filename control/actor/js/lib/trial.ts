// Tries whether a gadget's code loads, without starting the gadget, and says where it does not.
import { gadgetClassOf } from "lib:gadget";
import { RpcTarget } from "lib:workers";
import { describe } from "native:events";
import { importServer, parseClient, sources } from "native:modules";
import { setEntries } from "native:rpc";

interface Problem {
  file?: string;
  line?: number;
  message: string;
}

type Sources = Record<string, string>;

const MESSAGE_MAX = 1000;
const FRAME = /^ {4}at (?:.*? \()?(.+?):(\d+)(?::\d+)?\)?$/;
/** Browsers have `using` declarations, which QuickJS lacks. */
const USING = /\b(?:await[ \t]+)?using(?=[ \t]+[\p{ID_Start}$_][\p{ID_Continue}$]*\s*(?:=|of\b))/gu;

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** QuickJS gives no place for an import that fails, so look for the declaration. */
function findImport(files: Sources, message: string): Partial<Problem> {
  const [, specifier, importer] = /module "(.*?)", imported from "(.*?)"/.exec(message) ?? [];
  const [, name] = /export '(.*?)' in module/.exec(message) ?? [];
  const declarations = /\b(?:import|export)\b([^;"']*?)["'](.*?)["']/g;
  for (const [file, text] of Object.entries(files)) {
    for (const found of text.matchAll(declarations)) {
      const [, clause = "", from] = found;
      const names = clause.split(/[^\p{ID_Continue}$]+/u);
      if (/^\s*[^\s{*]+\s*(,|from)/.test(clause)) names.push("default");
      if (
        name
          ? names.includes(name) && /from\s*$/.test(clause)
          : file === importer && from === specifier
      ) {
        return { file, line: lineAt(text, found.index + found[0].length) };
      }
    }
  }
  return {};
}

function problemOf(files: Sources, thrown: unknown): Problem {
  const lines = describe(thrown).split("\n");
  const frames = lines.map((line) => FRAME.exec(line)).filter((frame) => frame !== null);
  const text = lines.filter((line) => !line.startsWith("    at ")).join("\n");
  const message = text.slice(0, MESSAGE_MAX);
  const own = frames.find(([, file = ""]) => Object.hasOwn(files, file));
  if (!own) return { ...findImport(files, text), message };
  // A JSON module is parsed by one line of code, and the frame above that has the real place.
  const place = own[1]?.endsWith(".json") ? frames[0] : own;
  return { file: own[1], line: Number(place?.[2]), message };
}

class Trial extends RpcTarget {
  client(): Problem | null {
    const text = sources()["/client.js"]?.replace(USING, "const") ?? "";
    try {
      parseClient(text);
      return null;
    } catch (error) {
      // Any other is a limit of this parser, such as its stack, which a browser may not have.
      const wrong = error instanceof SyntaxError && !/stack overflow/.test(error.message);
      return wrong ? problemOf({ "client.js": text }, error) : null;
    }
  }

  async server(): Promise<Problem | null> {
    const { "/client.js": _, ...modules } = sources();
    try {
      const module = await importServer();
      if (module) gadgetClassOf(module);
      return null;
    } catch (error) {
      return problemOf(modules, error);
    }
  }
}

export function start(): void {
  const trial = new Trial();
  setEntries(trial, trial);
}
