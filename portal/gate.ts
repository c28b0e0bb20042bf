import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { findTokenHolder, isSameSecret, type TokenHolder, tokenHash, type Workspace } from "../index.js";
import { Refusal } from "./refusal.js";

/**
 * Tells who is asking. Browsers send a cookie to every port of a host, where another user may be listening, so the
 * cookie holds only the token's hash, and is good only for looking: pages, pictures and downloads.
 */
export class Gate {
  constructor(
    private readonly workspace: Workspace,
    private readonly owner: { name: string; token: string },
  ) {}

  async identify(context: Context): Promise<TokenHolder | undefined> {
    const token = tokenOf(context);
    if (token !== undefined) return this.#holderOf(tokenHash(token));
    const hashed = isReading(context) ? getCookie(context, cookieName(context)) : undefined;
    const holder = hashed === undefined ? undefined : await this.#holderOf(hashed);
    return holder && { ...holder, role: "viewer" };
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

  /** For a request that has been admitted. */
  giveCookie(context: Context): void {
    const token = tokenOf(context);
    if (token !== undefined)
      setCookie(context, cookieName(context), tokenHash(token), { httpOnly: true, sameSite: "Strict" });
  }

  takeCookie(context: Context): void {
    deleteCookie(context, cookieName(context));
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

function isReading({ req }: Context): boolean {
  return req.method === "GET" || req.method === "HEAD";
}

/** Two portals on one host keep apart by their ports. */
function cookieName({ req }: Context): string {
  return `pairgrid-${new URL(req.url).port}`;
}
