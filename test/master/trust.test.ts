import { readdirSync, readFileSync, statSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { curveKeyPair, Dealer } from "zeromq";
import { encode } from "../../protocol/channel.js";
import { MAX_FRAME_BYTES, PROTOCOL_VERSION } from "../../protocol/messages.js";
import { dial } from "../../protocol/sockets.js";
import { gatedRun } from "../operations/runs/gated.js";
import { createTestWorkspace } from "../support/catalog.js";

let box;
beforeAll(async () => {
  box = await createTestWorkspace();
});
afterAll(() => box.remove());

const next = (socket, event) => new Promise((resolve) => socket.events.on(event, resolve));
const hello = { type: "hello", version: PROTOCOL_VERSION, host: "guest", pid: 1, job: "", cores: 1, cacheBytes: 0 };

async function receive(socket, type) {
  for await (const [header] of socket) if (JSON.parse(header).type === type) return JSON.parse(header);
}

test("strangers get nothing, and bad messages from a holder of the key do not disturb the run", async () => {
  const run = gatedRun(box, "guarded");
  const master = run.start();
  await run.underWay();
  const folder = box.path(".pairgrid", "runs", "guarded", "pilots");
  const path = `${folder}/${readdirSync(folder).find((name) => name.endsWith(".ticket"))}`;
  expect(statSync(path).mode & 0o777).toBe(0o600);
  const ticket = JSON.parse(readFileSync(path, "utf8"));
  const [address] = ticket.addresses;
  expect(address).toMatch(/^127\.0\.0\.1:/);

  const stranger = dial(address, ticket.masterKey, curveKeyPair());
  const plain = new Dealer({ linger: 0 });
  const refused = [next(stranger, "handshake:error:auth"), next(plain, "disconnect")];
  plain.connect(`tcp://${address}`);
  await Promise.all([stranger, plain].map((socket) => socket.send(encode(hello))));
  await Promise.all(refused);
  expect([stranger.readable, plain.readable]).toEqual([false, false]);

  const holders = Array.from({ length: 4 }, () => dial(address, ticket.masterKey, ticket));
  const [babbler, nested, flooder, liar] = holders;
  await babbler.send(encode(hello));
  await babbler.send([Buffer.from([0xff, 0]), Buffer.alloc(10)]);
  expect(await receive(babbler, "stop")).toMatchObject({ reason: "it sent a malformed message" });
  await nested.send("[".repeat(1_000_000));
  const dropped = next(flooder, "disconnect");
  await flooder.send(Buffer.alloc(MAX_FRAME_BYTES + 1));
  await dropped;

  // The gated cell is overdue by now, so the newcomer is given a copy of it, and answers with too few bytes.
  await liar.send(encode(hello));
  await liar.send(
    encode({
      type: "heartbeat",
      ready: { kernel: "module", platform: "" },
      leases: [],
      lastLease: 0,
      missing: [],
      fetching: [],
      memoryBytes: 0,
    }),
  );
  const { lease } = await receive(liar, "lease");
  await liar.send(
    encode({ type: "result", lease, seconds: 0, done: 1, encoding: "dense" }, [Buffer.alloc(0), Buffer.alloc(3)]),
  );
  expect(await receive(liar, "stop")).toMatchObject({ reason: "it sent a malformed result" });

  for (const socket of [stranger, plain, ...holders]) socket.close();
  run.open();
  expect(JSON.parse((await master).stdout)).toMatchObject({ state: "complete", evictions: 0 });
  expect(await run.isRight()).toBe(true);
});
