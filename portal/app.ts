import { readdirSync, readFileSync } from "node:fs";
import { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { messageOf, PairgridError } from "../common/errors.js";
import { packagePath } from "../common/paths.js";
import { VERSION } from "../index.js";
import { dispatch, type Services } from "./dispatch.js";
import { browserRules, checkHost, checkOrigin, isApi } from "./guards.js";
import { errorResponse, Refusal } from "./refusal.js";
import type { Route } from "./route.js";
import { ROUTES } from "./routes/index.js";

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>pairgrid</title>
<link rel="icon" href="/assets/icon.svg">
<link rel="stylesheet" href="/assets/style.css">
<script type="module" src="/assets/main.js"></script>
<body><noscript>The portal needs JavaScript.</noscript></body>
</html>
`;

export function createApp(services: Services): Hono {
  const { gate, warn } = services;
  const app = new Hono();
  app.use(browserRules, checkHost, checkOrigin, async (context, next) => {
    await next();
    if (!context.res.headers.has("Cache-Control")) context.header("Cache-Control", "no-store");
  });

  app.get("/api/session", async (context) => {
    const holder = await gate.admit(context);
    return context.json({ ...holder, version: VERSION, link: gate.giveCookie(context) });
  });
  app.delete("/api/session", async (context) => {
    await gate.admit(context);
    gate.takeCookie(context);
    return context.json({});
  });
  for (const [key, route] of Object.entries<Route>(ROUTES)) {
    const [method, path] = key.split(" ");
    app.on(method, path, (context) => dispatch(services, route, context));
  }

  // The program of the page holds no data, and is needed to ask for a token.
  for (const name of readdirSync(packagePath("dist", "portal"))) {
    const bytes = readFileSync(packagePath("dist", "portal", name));
    app.get(`/assets/${name}`, () => new Response(bytes, { headers: { "Content-Type": getMimeType(name) ?? "" } }));
  }
  app.all("*", async (context) => {
    const { method, path } = context.req;
    if (isApi(path) || path.startsWith("/assets/") || !["GET", "HEAD"].includes(method)) {
      await gate.admit(context);
      throw new Refusal(404, `there is no route ${method} ${path}`);
    }
    if (!(await gate.isSignedIn(context))) return context.html(PAGE, 401, { "WWW-Authenticate": "Bearer" });
    gate.giveCookie(context);
    return context.html(PAGE);
  });

  app.onError((error, { req }) => {
    if (!(error instanceof PairgridError || req.raw.signal.aborted))
      warn(`${req.method} ${req.path}: ${messageOf(error)}`);
    return errorResponse(error);
  });
  return app;
}
