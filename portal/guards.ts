import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { Refusal } from "./refusal.js";

/** Any port, since a tunnel may end at another. */
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?$/i;

/** A name that is not loopback's own may be another site's, made to resolve here. */
export const checkHost: MiddlewareHandler = async (context, next) => {
  if (!LOOPBACK.test(context.req.header("Host") ?? "")) {
    throw new Refusal(403, "the portal answers only to localhost", "Reach it through an SSH tunnel.");
  }
  await next();
};

/** Other sites, and other ports of this machine, may link to a page and do no more. */
export const checkOrigin: MiddlewareHandler = async ({ req }, next) => {
  const origin = req.header("Origin");
  const isLink = req.method === "GET" && req.header("Sec-Fetch-Dest") === "document" && !isApi(req.path);
  const isForeign =
    (origin !== undefined && origin !== `http://${req.header("Host")}`) ||
    !["same-origin", "none"].includes(req.header("Sec-Fetch-Site") ?? "none");
  if (isForeign && !isLink) throw new Refusal(403, "the portal takes no requests from other sites");
  await next();
};

export function isApi(path: string): boolean {
  return /^\/(api|metrics)(\/|$)/.test(path);
}

export const browserRules = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    // Each chart carries a style element of its own.
    styleSrc: ["'self'", "'unsafe-inline'"],
    imgSrc: ["'self'", "data:"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
  },
  referrerPolicy: "same-origin",
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
});
