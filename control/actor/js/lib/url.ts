/** The URL Standard, from its reference implementation. */
import { URL, URLSearchParams } from "whatwg-url";
import { defineMembers, nameClasses } from "./web/idl.ts";

export { URL, URLSearchParams };

function noObjectUrls(): never {
  throw new Error("Object URLs exist only in the browser. Return the Blob to client.js.");
}

nameClasses({ URL, URLSearchParams });
defineMembers(URL, { createObjectURL: noObjectUrls, revokeObjectURL: noObjectUrls });
