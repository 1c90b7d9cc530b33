import type { Context } from "ngx_cos:gatekeeper";

/** For the calls that cosd makes only on a binding's actor. */
export function resourceOf({ resource }: Context): NonNullable<Context["resource"]> {
  if (!resource) throw new Error("This needs a resource, and not only an account.");
  return resource;
}

/** For a gatekeeper whose manifest has a service. */
export function serviceOf({ service }: Context): NonNullable<Context["service"]> {
  if (!service) throw new Error("Connect an account first.");
  return service;
}
