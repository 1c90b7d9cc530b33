// An archive starts with, big-endian: 8 magic bytes, a u32 version, a u32 metadata length and a u64
// content length. JSON metadata and then the content follow.

import { isRecord } from "./bindings.ts";
import { ArchiveError, damaged, tooLarge } from "./errors.ts";

export const HEADER_SIZE = 24;
export const METADATA_MAX = 64 * 1024;
export const CONTENT_MAX = 32 * 1024 * 1024;

const MAGIC = [0xec, 0x2e, 0x2d, 0x3a, 0x23, 0x00, 0xe3, 0x17];
const VERSION = 1;

/** What people get in an archive's place, by how it starts. */
const LOOKALIKES: [RegExp, string][] = [
  [/^PK/, "it is a ZIP file; unpack it, and push the folder"],
  [/^\s*<(!doctype|html)/i, "it is a web page; download the raw file instead"],
  [/^version https:\/\/git-lfs/, "it is a Git LFS pointer; fetch the file with `git lfs pull`"],
];

export interface Header {
  metadataSize: number;
  contentSize: number;
}

/** `start` may be any number of the first bytes. */
export function checkMagic(start: Uint8Array): void {
  if (start.subarray(0, MAGIC.length).every((byte, i) => byte === MAGIC[i])) return;
  const text = String.fromCharCode(...start.subarray(0, HEADER_SIZE));
  const cause =
    LOOKALIKES.find(([pattern]) => pattern.test(text))?.[1] ??
    "it does not start with the format's magic number";
  throw new ArchiveError("invalid", `This is not a .gadget archive: ${cause}.`);
}

export function parseHeader(bytes: Uint8Array): Header {
  checkMagic(bytes);
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const version = view.getUint32(8);
  const metadataSize = view.getUint32(12);
  const contentSize = view.getBigUint64(16);
  if (version !== VERSION) {
    throw new ArchiveError(
      "invalid",
      `The archive is of format version ${version}, and only version ${VERSION} is supported.`,
    );
  }
  if (metadataSize > METADATA_MAX) {
    throw tooLarge(`its metadata is ${metadataSize} bytes, and the limit is 64 KiB`);
  }
  if (contentSize > CONTENT_MAX) {
    throw tooLarge(`its content is ${contentSize} bytes, and the limit is 32 MiB`);
  }
  if (!metadataSize) throw damaged("it has no metadata");
  if (!contentSize) throw damaged("it has no content");
  return { metadataSize, contentSize: Number(contentSize) };
}

/** It is parsed too, so that we write nothing past the limits. */
export function headerOf(metadataSize: number, contentSize: number): Uint8Array {
  const bytes = new Uint8Array(HEADER_SIZE);
  const view = new DataView(bytes.buffer);
  bytes.set(MAGIC);
  view.setUint32(8, VERSION);
  view.setUint32(12, metadataSize);
  view.setBigUint64(16, BigInt(contentSize));
  parseHeader(bytes);
  return bytes;
}

export interface Metadata {
  title: string | undefined;
  description: string | undefined;
  bindings: unknown;
}

export function parseMetadata(bytes: Uint8Array): Metadata {
  let metadata: unknown;
  try {
    metadata = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    throw damaged("its metadata is not valid JSON in UTF-8");
  }
  if (!isRecord(metadata)) throw damaged("its metadata is not a JSON object");
  const text = (name: string, value: unknown) => {
    if (value != null && typeof value !== "string") throw damaged(`its ${name} is not a string`);
    return value || undefined;
  };
  return {
    title: text("title", metadata.title),
    description: text("description", metadata.description),
    bindings: metadata.bindings,
  };
}
