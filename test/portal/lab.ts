import { createInterface } from "node:readline";
import { addToken, importTable, ROLES } from "../../index.js";
import { createTestWorkspace } from "../support/catalog.js";

export const SUBJECTS = ["ann", "bob", "cy"];
export const SHOTS = 6;
/** Filed under ann, and drawn like cy. */
export const MISFILED = "ann-5.pgm";
export const MARKUP = `<img src=x onerror="document.title='ran'">`;

/** 8 by 8: a bright band whose place tells the subject, and one pixel that tells the shot. */
export function pixelsOf(id) {
  const [subject, shot] = id.replace(".pgm", "").split("-");
  const band = id === MISFILED ? 2 : SUBJECTS.indexOf(subject);
  const pixels = Buffer.alloc(64, 20).fill(200, 16 * band, 16 * band + 16);
  pixels[56 + Number(shot)] = 30 + 7 * Number(shot) + SUBJECTS.indexOf(subject);
  return pixels;
}

export const IDS = SUBJECTS.flatMap((subject) => Array.from({ length: SHOTS }, (_, shot) => `${subject}-${shot}.pgm`));

export function distanceOf(a, b) {
  return Math.hypot(...[...pixelsOf(a)].map((pixel, at) => pixel - pixelsOf(b)[at]));
}

/** A workspace with the collection `faces`, a token for each role, and the built command serving it. */
export async function openLab(options = {}) {
  const lab = await createTestWorkspace(options);
  for (const id of IDS) lab.write(id, Buffer.concat([Buffer.from("P5 8 8 255\n"), pixelsOf(id)]));
  const note = (id) => (id === IDS[0] ? `"${MARKUP.replaceAll('"', '""')}"` : "");
  const lines = IDS.map((id) => `${id},${id.split("-")[0]},${id.match(/\d/)[0]},${note(id)}`);
  const table = lab.write("faces.csv", ["file,subject,shot,note", ...lines].join("\n"));
  await importTable(lab.workspace, { collection: "faces", table });
  const tokens = {};
  for (const role of ROLES) tokens[role] = (await addToken(lab.workspace, { name: `the-${role}`, role })).token;
  return serve(lab, tokens);
}

async function serve(lab, tokens) {
  const server = lab.pairgrid(["serve", "--port", "0"]);
  const { value: url } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  if (!url) throw new Error((await server).stderr);
  const { origin } = new URL(url);
  const send = (role, key, body, headers = {}) => {
    const [method, path] = key.split(" ");
    return fetch(origin + path, {
      method,
      headers: { ...(role && { Authorization: `Bearer ${tokens[role] ?? role}` }), ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
  };
  return {
    ...lab,
    url,
    origin,
    tokens,
    server,
    send,
    /** The JSON of an answer, which must have this status. */
    async ask(role, key, body, status = 200) {
      const response = await send(role, key, body);
      if (response.status !== status)
        throw new Error(`${key}: ${response.status} ${(await response.text()).slice(0, 1000)}`);
      return response.json();
    },
    /** The same lab, served by a new process. */
    async restarted() {
      server.kill();
      await server;
      return serve(lab, tokens);
    },
    async close() {
      server.kill();
      await server;
      await lab.remove();
    },
  };
}
