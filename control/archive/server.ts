// Reads or writes one Cloudflare OS .gadget archive. cosd runs this as a gadget with no storage, so
// that a hostile archive meets an actor's limits and never reaches the kernel's memory.

import { DurableObject } from "cloudflare:workers";
import { type Kind, type Requirement, requirementsOf } from "./bindings.ts";
import { Content } from "./content.ts";
import { type Draft, encode, type Stamp } from "./encode.ts";
import { ArchiveError, damaged } from "./errors.ts";
import {
  checkMagic,
  HEADER_SIZE,
  type Header,
  METADATA_MAX,
  type Metadata,
  parseHeader,
  parseMetadata,
} from "./header.ts";

interface Decoded {
  title: string | undefined;
  description: string | undefined;
  bindings: Record<string, Requirement>;
  files: Record<string, string>;
}

export class Gadget extends DurableObject {
  readonly #head = new Uint8Array(HEADER_SIZE + METADATA_MAX);
  readonly #content = new Content();
  #received = 0;
  #header: Header | undefined;
  #metadata: Metadata | undefined;
  #previous: Promise<unknown> = Promise.resolve();

  write(bytes: Uint8Array): Promise<void> {
    return this.#inTurn(() => this.#take(bytes));
  }

  finish(catalog: Kind[]): Promise<Decoded> {
    return this.#inTurn(() => this.#decode(catalog));
  }

  encode(draft: Draft, stamp: Stamp, catalog: Kind[]): Promise<Uint8Array> {
    return encode(draft, stamp, catalog);
  }

  /** After one call has failed, all later ones fail in the same way. */
  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#previous.then(step);
    this.#previous = result;
    return result;
  }

  async #take(bytes: Uint8Array): Promise<void> {
    let rest = bytes;
    /** Moves bytes to #head until it holds `size`. True if that is what it has just reached. */
    const fillHead = (size: number) => {
      const part = rest.subarray(0, Math.max(0, size - this.#received));
      if (!part.length) return false;
      this.#head.set(part, this.#received);
      this.#received += part.length;
      rest = rest.subarray(part.length);
      return this.#received === size;
    };

    if (fillHead(HEADER_SIZE)) this.#header = parseHeader(this.#head);
    if (!this.#header) return;
    const headSize = HEADER_SIZE + this.#header.metadataSize;
    if (fillHead(headSize)) {
      this.#metadata = parseMetadata(this.#head.subarray(HEADER_SIZE, headSize));
    }

    this.#received += rest.length;
    if (this.#received > headSize + this.#header.contentSize) {
      throw damaged(
        `it goes on past the ${headSize + this.#header.contentSize} bytes that it states`,
      );
    }
    await this.#content.write(rest);
  }

  async #decode(catalog: Kind[]): Promise<Decoded> {
    if (!this.#received) throw new ArchiveError("invalid", "The archive is an empty file.");
    if (!this.#header) {
      checkMagic(this.#head.subarray(0, this.#received));
      throw damaged("it is truncated inside its header");
    }
    const size = HEADER_SIZE + this.#header.metadataSize + this.#header.contentSize;
    if (this.#received < size) {
      throw damaged(`it is truncated, with ${this.#received} of its ${size} bytes`);
    }
    const { title, description, bindings } = this.#metadata ?? {};
    const files = await this.#content.finish();
    return { title, description, bindings: requirementsOf(bindings, catalog), files };
  }
}
