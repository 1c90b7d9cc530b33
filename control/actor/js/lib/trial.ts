// Compiles a gadget's code, or tries whether it loads and says where not, without starting it.
import { checkClient } from "lib:compiler";
import { describe } from "lib:errors";
import { gadgetClassOf } from "lib:gadget";
import { importServer, prepare } from "lib:modules";
import { setEntries } from "lib:rpc";
import { RpcTarget } from "lib:workers";
import { fileNames, readFile } from "native:modules";

interface Problem {
  file?: string;
  line?: number;
  message: string;
}

const MESSAGE_MAX = 1000;
const FRAME = /^ {4}at (?:.*? \()?(.+?):(\d+)(?::\d+)?\)?$/;

function problemOf(files: string[], thrown: unknown): Problem {
  const lines = describe(thrown).split("\n");
  const text = lines.filter((line) => !line.startsWith("    at ")).join("\n");
  const message = text.slice(0, MESSAGE_MAX);
  const own = lines.map((line) => FRAME.exec(line)).find((at) => files.includes(at?.[1] ?? ""));
  return own ? { file: own[1], line: Number(own[2]), message } : { message };
}

class Trial extends RpcTarget {
  client(): Problem | null {
    const error = checkClient(readFile("/client.js", true) ?? "");
    return error ? problemOf(["client.js"], error) : null;
  }

  compile(): void {
    prepare();
  }

  async server(): Promise<Problem | null> {
    try {
      const module = await importServer();
      if (module) gadgetClassOf(module);
      return null;
    } catch (error) {
      return problemOf(fileNames(), error);
    }
  }
}

export function start(): void {
  const trial = new Trial();
  setEntries(trial, trial);
}
