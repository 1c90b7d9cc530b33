/**
 * Writes values on the tape as rpc/payload.h has them. It copies data, and passes functions,
 * RpcTargets, stubs and streams by reference.
 */
import { timeOf, viewName } from "lib:brands";
import * as wire from "lib:wire";
import { meetLimit } from "native:events";
import * as native from "native:rpc";
import * as tapes from "native:tape";
import { putByte, putQuoted, putText, tapeAt } from "../tape/write.ts";
import { viewBytes } from "../web/idl.ts";
import { Stub } from "./stub.ts";
import { hasOwn, inheritsNoKeys, isView, keys, type Members, typeOf } from "./types.ts";

const { limits, addCap, addTarget, dropSlots, isWellFormed } = native;
const { pen, putBase64 } = tapes;

const SLOT = 1;
const COMMA = 0x2c;
const [OBJECT, READABLE, WRITABLE] = [0, 1, 2];

/** The position past which the value that is being written is too long. */
let end = 0;
let slotsWritten = 0;

/**
 * Only the outermost error leaves out a property that passes a limit. If those inside it did too,
 * an error that contains itself twice would take for ever.
 */
let pastLimit = false;
let openErrors = 0;

function refuse(depth: boolean): never {
  meetLimit(depth);
  pastLimit = true;
  throw new RangeError(
    depth
      ? `A value is nested past the depth limit of ${limits[0]}. Does it contain itself?`
      : `A value is over the message size limit of ${limits[1]} bytes.`,
  );
}

function putNumber(number: number): void {
  if (number >= 0 && number < 1e9 && (number | 0) === number) {
    const tape = tapeAt(pen.at);
    let at = pen.at + 1;
    for (let power = 10; power <= number; power *= 10) at++;
    pen.at = at;
    let rest = number | 0;
    do {
      tape[--at] = 0x30 + (rest % 10);
      rest = (rest / 10) | 0;
    } while (rest);
  } else if (number - number === 0) {
    putText(`${number}`);
  } else {
    putText(number > 0 ? '["inf"]' : number < 0 ? '["-inf"]' : '["nan"]');
  }
}

function putArray(array: ArrayLike<unknown>, owner: unknown, depth: number): void {
  const length = array.length >>> 0;
  putByte(0x5b);
  putByte(0x5b);
  for (let i = 0; i < length; i++) {
    if (i) putByte(COMMA);
    putValue(array[i], owner, depth + 1);
  }
  putByte(0x5d);
  putByte(0x5d);
}

function putName(name: string, first: boolean): void {
  if (!first) putByte(COMMA);
  putQuoted(name);
  putByte(0x3a);
}

function putObject(object: Members, depth: number): void {
  const allOwn = inheritsNoKeys();
  let first = true;
  putByte(0x7b);
  for (const name in object) {
    if (!allOwn && !hasOwn(object, name)) continue;
    putName(name, first);
    putValue(object[name], object, depth + 1);
    first = false;
  }
  putByte(0x7d);
}

/** Of an error, a property that cannot be passed is left out rather than hiding the error. */
function putWhatCanPass(object: object, depth: number): void {
  const names = keys(object);
  putByte(0x7b);
  const first = pen.at;
  openErrors++;
  try {
    for (let i = 0; i < names.length; i++) {
      const start = pen.at;
      const slotsBefore = slotsWritten;
      pastLimit = false;
      try {
        putName(names[i], start === first);
        putValue((object as Members)[names[i]], object, depth + 1);
        if (slotsWritten === slotsBefore) continue;
      } catch (error) {
        if (pastLimit && openErrors > 1) throw error;
      }
      dropSlots(start);
      pen.at = start;
    }
  } finally {
    openErrors--;
  }
  putByte(0x7d);
}

function putBytes(container: ArrayBuffer | ArrayBufferView): void {
  const name = isView(container) ? viewName(container) : "ArrayBuffer";
  const bytes = name === "DataView" ? viewBytes(container, "It") : container;
  if (pen.at + (bytes.byteLength / 3) * 4 > end) refuse(false);
  putText('["bytes","');
  pen.at = putBase64(pen.at, bytes);
  putText(name === "Uint8Array" ? '"]' : `","${name}"]`);
}

function putTarget(kind: number, target: object, owner: unknown): void {
  addTarget(pen.at, kind, target, owner);
  slotsWritten++;
  putByte(SLOT);
}

function putStub(stub: Stub): void {
  const cap = stub.lend();
  addCap(pen.at, cap);
  stub.takeBack(cap);
  slotsWritten++;
  putByte(SLOT);
}

/** Errors and the web platform's types, in the pieces that lib:wire describes them with. */
function putPieces(pieces: wire.Piece[], depth: number): void {
  const start = pen.at;
  for (let i = 0; i < pieces.length; i++) {
    const piece = pieces[i];
    if (typeof piece === "string") putText(piece);
    else if (piece[0] === "properties") putWhatCanPass(piece[1], depth + 1);
    else if (piece[0] === "value") putValue(piece[1], undefined, depth + 1);
    else putTarget(piece[0] === "readable" ? READABLE : WRITABLE, piece[1], undefined);
    if (pen.at > end) refuse(false);
  }
  // A gadget that alters the built-ins can have a value described with any text at all.
  if (!isWellFormed(start, pen.at)) {
    throw new TypeError(
      "Cannot serialize value: the gadget has altered a built-in that RPC needs.",
    );
  }
}

function putAnyObject(object: object, owner: unknown, depth: number): void {
  const type = typeOf(object);
  if (type === "plain") putObject(object as Members, depth);
  else if (type === "array") putArray(object as unknown[], object, depth);
  else if (type === "target") putTarget(OBJECT, object, undefined);
  else if (type === "bytes") putBytes(object as ArrayBuffer);
  else if (type === "error") putPieces(wire.describeError(object as Error), depth);
  else if (type === "other") putPieces(wire.describeOther(object), depth);
  else if (type === "date") {
    const time = timeOf(object);
    putText(time - time === 0 ? `["date",${time}]` : '["date",null]');
  } else {
    const stub = Stub.of(object);
    if (stub) putStub(stub);
    else putTarget(OBJECT, object, owner);
  }
}

function putValue(value: unknown, owner: unknown, depth: number): void {
  if (depth >= limits[0]) refuse(true);
  // Checked as the value grows, since a small one can repeat a large part until memory runs out.
  if (pen.at > end) refuse(false);
  if (typeof value === "string") {
    if (pen.at + value.length <= end) putQuoted(value);
    else refuse(false);
    if (pen.at > end + 2) refuse(false);
  } else if (typeof value === "number") putNumber(value);
  else if (typeof value === "boolean") putText(value ? "true" : "false");
  else if (value === undefined) putText('["undefined"]');
  else if (value === null) putText("null");
  else if (typeof value === "bigint") putText(`["bigint","${value}"]`);
  else if (typeof value === "symbol") putPieces(wire.describeOther(value), depth);
  else putAnyObject(value, owner, depth);
}

type Writer = (value: never, owner: unknown, depth: number) => void;

/** A getter may make a call, and so pack a value in the middle of another. */
function packWith(write: Writer, value: unknown, owner: unknown): void {
  const start = pen.at;
  const outerEnd = end;
  const slotsBefore = slotsWritten;
  end = start + limits[1];
  try {
    write(value as never, owner, 0);
  } catch (error) {
    pen.at = start;
    dropSlots(start);
    throw error;
  } finally {
    end = outerEnd;
    slotsWritten = slotsBefore;
  }
}

/** Each leaves nothing behind if it throws. A function is called with `owner` as `this`. */
export const pack = (value: unknown, owner: unknown): void => packWith(putValue, value, owner);
export const packArguments = (args: unknown[]): void => packWith(putArray, args, undefined);

/** What was thrown, as an error for a rejection. */
export function packThrown(thrown: unknown): void {
  try {
    packWith(() => putPieces(wire.describeThrown(thrown), 0), undefined, undefined);
  } catch {
    putText('["error","Error","The gadget threw a value that cannot be passed over RPC."]');
  }
}
