/** FormData, and its multipart encoding (RFC 7578). */

import { toHex } from "lib:base64";
import { Blob, blobBytes, File } from "lib:blob";
import { decodeLatin1, decodeUtf8, encodeUtf8, fillRandom } from "native:bytes";
import { type Bytes, joinBytes, toText } from "../web/idl.ts";
import { type Pair, Pairs } from "./pairs.ts";

type Value = string | File;

function makeEntry(name: unknown, value: unknown, filename: unknown): Pair<Value> {
  const key = toText(name);
  if (!(value instanceof Blob)) return [key, toText(value)];
  if (value instanceof File && filename === undefined) return [key, value];
  const lastModified = value instanceof File ? value.lastModified : undefined;
  return [key, new File([value], filename ?? key, { type: value.type, lastModified })];
}

export class FormData extends Pairs<Value> {
  #entries: Pair<Value>[] = [];

  append(name: unknown, value: unknown, filename?: unknown): void {
    this.#entries.push(makeEntry(name, value, filename));
  }

  set(name: unknown, value: unknown, filename?: unknown): void {
    const entry = makeEntry(name, value, filename);
    const first = this.#entries.findIndex(([key]) => key === entry[0]);
    this.delete(name);
    this.#entries.splice(first < 0 ? this.#entries.length : first, 0, entry);
  }

  delete(name: unknown): void {
    this.#entries = this.#entries.filter(([key]) => key !== toText(name));
  }

  get(name: unknown): Value | null {
    return this.getAll(name)[0] ?? null;
  }

  getAll(name: unknown): Value[] {
    return this.#entries.filter(([key]) => key === toText(name)).map(([, value]) => value);
  }

  has(name: unknown): boolean {
    return this.get(name) !== null;
  }

  *entries(): IterableIterator<Pair<Value>> {
    for (let at = 0; at < this.#entries.length; at++) yield [...this.#entries[at]];
  }
}

function quote(name: string): string {
  return `"${name.replace(/["\r\n]/g, encodeURIComponent).replaceAll("\\", "\\\\")}"`;
}

export function encodeMultipart(form: FormData): { bytes: Bytes; type: string } {
  const boundary = toHex(fillRandom(new Uint8Array(16)));
  const pieces = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}`;
    if (typeof value === "string") return [encodeUtf8(`${head}\r\n\r\n${value}\r\n`)];
    const type = value.type || "application/octet-stream";
    const fileHead = `${head}; filename=${quote(value.name)}\r\nContent-Type: ${type}\r\n\r\n`;
    return [encodeUtf8(fileHead), blobBytes(value), encodeUtf8("\r\n")];
  });
  return {
    bytes: joinBytes([...pieces, encodeUtf8(`--${boundary}--`)]),
    type: `multipart/form-data; boundary=${boundary}`,
  };
}

function parameter(header: string, wanted: string): string | undefined {
  const parameters = header.matchAll(/;\s*([\w*-]+)=(?:"((?:[^"\\]|\\.)*)"|([^;\s]*))/g);
  for (const [, name, quoted, bare] of parameters) {
    if (name?.toLowerCase() === wanted) return quoted?.replace(/\\(.)/g, "$1") ?? bare;
  }
  return undefined;
}

function malformed(problem: string): never {
  throw new TypeError(`The multipart body ${problem}.`);
}

function appendPart(form: FormData, head: string, content: Bytes): void {
  const disposition = /^content-disposition:(.*)/im.exec(head)?.[1] ?? "";
  const name = parameter(disposition, "name") ?? malformed("has a part with no name");
  const filename = parameter(disposition, "filename");
  const type = /^content-type:(.*)/im.exec(head)?.[1]?.trim();
  const isFile = filename !== undefined;
  form.append(name, isFile ? new File([content], filename, { type }) : decodeUtf8(content));
}

export function decodeMultipart(bytes: Bytes, type: string): FormData {
  const delimiter = `--${parameter(type, "boundary") ?? malformed("has no boundary")}`;
  const text = decodeLatin1(bytes); // to search in: one character a byte
  const find = (wanted: string, from: number): number => {
    const at = text.indexOf(wanted, from);
    return at < 0 ? malformed("ends too soon") : at;
  };
  const form = new FormData();
  const blankLine = /\r?\n\r?\n/g;
  let at = find(delimiter, 0) + delimiter.length;
  while (!text.startsWith("--", at)) {
    blankLine.lastIndex = at;
    if (!blankLine.test(text)) malformed("ends too soon");
    const start = blankLine.lastIndex;
    const newline = find(`\n${delimiter}`, start - 1);
    const end = Math.max(start, text[newline - 1] === "\r" ? newline - 1 : newline);
    appendPart(form, decodeUtf8(bytes.subarray(at, start)), bytes.subarray(start, end));
    at = newline + 1 + delimiter.length;
  }
  return form;
}
