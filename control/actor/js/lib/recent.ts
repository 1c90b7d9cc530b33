/**
 * The recent JavaScript that JavaScriptCore lacks, from core-js, which leaves alone what the engine
 * has. Its entry points would also replace Promise, so this names single modules.
 */
import { defineMembers } from "./web/idl.ts";

// core-js marks the global object, and disguises its functions by replacing `toString`.
const { toString: original } = Function.prototype;
require("core-js/modules/es.iterator.includes.js");
require("core-js/modules/es.iterator.join.js");
require("core-js/modules/es.iterator.zip.js");
require("core-js/modules/es.iterator.zip-keyed.js");
defineMembers(Function.prototype, { toString: original });
Reflect.deleteProperty(globalThis, "__core-js_shared__");
