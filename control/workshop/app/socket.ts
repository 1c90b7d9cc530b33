import { newWebSocketRpcSession, type RpcPromise } from "capnweb";
import type { AuthenticatedApi, PublicApi } from "../../../ngx_cos_module/browser/common/api.ts";
import { socketUrl } from "./server.ts";

/** For what spans many calls, or is larger than nginx lets a batch be: a socket of its own. */
export async function overSocket<Result>(
  work: (api: RpcPromise<AuthenticatedApi>) => PromiseLike<Result>,
): Promise<Result> {
  const session = newWebSocketRpcSession<PublicApi>(socketUrl());
  try {
    return await work(session.authenticate());
  } finally {
    session[Symbol.dispose]();
  }
}
