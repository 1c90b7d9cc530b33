import { defineConstants, defineMembers, nameClasses, toText } from "./web/idl.ts";

/** The legacy codes, from 1: each one's constant, and the error name that has it, if any. */
const CODES = [
  ["INDEX_SIZE", "IndexSize"],
  ["DOMSTRING_SIZE"],
  ["HIERARCHY_REQUEST", "HierarchyRequest"],
  ["WRONG_DOCUMENT", "WrongDocument"],
  ["INVALID_CHARACTER", "InvalidCharacter"],
  ["NO_DATA_ALLOWED"],
  ["NO_MODIFICATION_ALLOWED", "NoModificationAllowed"],
  ["NOT_FOUND", "NotFound"],
  ["NOT_SUPPORTED", "NotSupported"],
  ["INUSE_ATTRIBUTE", "InUseAttribute"],
  ["INVALID_STATE", "InvalidState"],
  ["SYNTAX", "Syntax"],
  ["INVALID_MODIFICATION", "InvalidModification"],
  ["NAMESPACE", "Namespace"],
  ["INVALID_ACCESS", "InvalidAccess"],
  ["VALIDATION"],
  ["TYPE_MISMATCH", "TypeMismatch"],
  ["SECURITY", "Security"],
  ["NETWORK", "Network"],
  ["ABORT", "Abort"],
  ["URL_MISMATCH", "URLMismatch"],
  ["QUOTA_EXCEEDED", "QuotaExceeded"],
  ["TIMEOUT", "Timeout"],
  ["INVALID_NODE_TYPE", "InvalidNodeType"],
  ["DATA_CLONE", "DataClone"],
] as const;

export class DOMException extends Error {
  constructor(message: unknown = "", name: unknown = "Error") {
    super(toText(message));
    defineMembers(this, { name: toText(name) });
  }

  get code(): number {
    return CODES.findIndex(([, name]) => name && `${name}Error` === this.name) + 1;
  }
}

nameClasses({ DOMException });
defineConstants(
  DOMException,
  Object.fromEntries(CODES.map(([constant], index) => [`${constant}_ERR`, index + 1])),
);
