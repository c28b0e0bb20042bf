import { createHmac } from "node:crypto";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { findTokenHolder, isSameSecret, type TokenHolder, tokenHash, type Workspace } from "../index.js";
import { Refusal } from "./refusal.js";

/**
 * Tells who is asking. A picture or a download can send no token, so it is admitted by a cookie and a `link` key in its
 * address. Neither is enough alone: browsers send a cookie to every port of a host, where another user may be listening,
 * and people pass addresses on.
 */
export class Gate {
  constructor(
    private readonly workspace: Workspace,
    private readonly owner: { name: string; token: string },
  ) {}

  async identify(context: Context): Promise<TokenHolder | undefined> {
    const token = tokenOf(context);
    if (token !== undefined) return this.#holderOf(tokenHash(token));
    const hashed = cookieOf(context);
    if (hashed === undefined || !isSameSecret(context.req.query("link") ?? "", this.#linkKey(hashed))) return undefined;
    const holder = await this.#holderOf(hashed);
    return holder && { ...holder, role: "viewer" };
  }

  /** For the page itself, which holds no data. */
  async isSignedIn(context: Context): Promise<boolean> {
    const token = tokenOf(context);
    const hashed = token === undefined ? cookieOf(context) : tokenHash(token);
    return hashed !== undefined && (await this.#holderOf(hashed)) !== undefined;
  }

  async admit(context: Context): Promise<TokenHolder> {
    const holder = await this.identify(context);
    if (holder) return holder;
    throw new Refusal(
      401,
      tokenOf(context) === undefined ? "a token is needed" : "the token is not valid",
      "Use the token that `pairgrid serve` printed when it last started, or one from `pairgrid token add`.",
    );
  }

  /** For a request that has been admitted by its token. Returns the key that goes with the cookie. */
  giveCookie(context: Context): string | undefined {
    const token = tokenOf(context);
    if (token === undefined) return undefined;
    setCookie(context, cookieName(context), tokenHash(token), { httpOnly: true, sameSite: "Strict" });
    return this.#linkKey(tokenHash(token));
  }

  takeCookie(context: Context): void {
    deleteCookie(context, cookieName(context));
  }

  #linkKey(hashed: string): string {
    return createHmac("sha256", this.owner.token).update(hashed).digest("base64url").slice(0, 22);
  }

  async #holderOf(hashed: string): Promise<TokenHolder | undefined> {
    if (isSameSecret(hashed, tokenHash(this.owner.token))) return { name: this.owner.name, role: "admin" };
    return findTokenHolder(this.workspace, hashed);
  }
}

function tokenOf(context: Context): string | undefined {
  const bearer = /^Bearer +(\S+)$/i.exec(context.req.header("Authorization") ?? "")?.[1];
  return bearer ?? (isReading(context) ? context.req.query("token") : undefined);
}

function cookieOf(context: Context): string | undefined {
  return isReading(context) ? getCookie(context, cookieName(context)) : undefined;
}

function isReading({ req }: Context): boolean {
  return req.method === "GET" || req.method === "HEAD";
}

/** Two portals on one host keep apart by their ports. */
function cookieName({ req }: Context): string {
  return `pairgrid-${new URL(req.url).port}`;
}
