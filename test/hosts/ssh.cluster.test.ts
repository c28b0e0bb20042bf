import { once } from "node:events";
import { appendFileSync, copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { whyFailed } from "../../hosts/command-host.js";
import { openHost } from "../../hosts/host.js";
import { useTestbed } from "../clusters/testbed.js";
import { behavesAsHost } from "./behaviour.js";

useTestbed("ssh");
const bed = (name) => join(process.env.PAIRGRID_TESTBED_SSH, name);
const port = () => /^Port (\d+)/m.exec(readFileSync(bed("ssh_config"), "utf8"))[1];

/** The testbed's settings, less the keys in `without`, after `lines`, which therefore win. */
function configWith(lines, without = "^$") {
  const rest = readFileSync(bed("ssh_config"), "utf8").split("\n");
  const kept = rest.filter((line) => !new RegExp(without).test(line));
  writeFileSync(bed("other_config"), [...lines, "Host *", ...kept].join("\n"));
  return bed("other_config");
}

async function logsIn(target, options) {
  const host = await openHost(target, options);
  try {
    return (await host.output(["echo", "in"])) === "in\n";
  } finally {
    await host.close();
  }
}

beforeAll(() => writeFileSync(bed("home/.bashrc"), "echo Welcome to cluster 42\n"));

describe("node-ssh", () => behavesAsHost(() => openHost("node1")));
describe("ssh_command", () => behavesAsHost(() => openHost("node1", { sshCommand: ["ssh"] })));

describe("ssh_command over an open connection, with no key of its own", () => {
  const shared = () => ["-o", `ControlPath=${bed("control")}`];
  beforeAll(() => execa("ssh", [...shared(), "-M", "-f", "-N", "node1"], { stdio: "ignore" }));
  afterAll(() => execa("ssh", [...shared(), "-O", "exit", "node1"]));
  behavesAsHost(() => openHost("node1", { sshCommand: ["ssh", ...shared(), "-o", "PubkeyAuthentication=no"] }));
});

it.each([["shared"], ["apart"]])("a tunnel leaves the user's own forward alone (connections %s)", async (how) => {
  const jupyter = createServer((socket) => socket.end("notebook"));
  await once(jupyter.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void jupyter.close());
  const { port: served } = jupyter.address();
  // The same port on another loopback address is as good as free.
  const sharing = how === "shared" ? [`ControlPath ${bed("users-%p")}`] : [];
  const configFile = configWith([`LocalForward 127.0.0.3:${served} 127.0.0.1:${served}`, ...sharing]);
  const session = execa("ssh", ["-F", configFile, "-M", "-N", "node1"], { reject: false });
  onTestFinished(() => void session.kill());
  const answerAt = (...address) => text(connect(...address));
  await expect.poll(() => answerAt(served, "127.0.0.3"), { timeout: 60_000 }).toBe("notebook");
  if (how === "shared") await vi.waitUntil(() => existsSync(bed(`users-${port()}`)), 60_000);

  const host = await openHost("node1", { sshCommand: ["ssh"], configFile });
  const forward = await host.forward(served);
  expect(await answerAt(forward.port, "127.0.0.1")).toBe("notebook");
  await forward.close();
  await host.close();
  await vi.waitFor(() => expect(answerAt(forward.port, "127.0.0.1")).rejects.toThrow("ECONNREFUSED"), 60_000);
  expect(await answerAt(served, "127.0.0.3")).toBe("notebook");
});

it.each(["StdinNull yes", "SessionType none", "ForkAfterAuthentication yes", "RemoteCommand tmux"])(
  "ssh_command runs a command with its input, though the user's settings have %s",
  async (line) => {
    const host = await openHost("node1", { sshCommand: ["ssh"], configFile: configWith([line]) });
    onTestFinished(() => host.close());
    expect(await host.output(["cat"], { input: "whole" })).toBe("whole");
  },
);

describe("logging in", () => {
  it("takes the user and port from the target", async () => {
    const configFile = configWith([], "^Port");
    expect(await logsIn(`${userInfo().username}@node1:${port()}`, { configFile })).toBe(true);
  });

  it("refuses an unknown host, unless the settings accept new ones", async () => {
    const file = `UserKnownHostsFile ${bed("fresh_hosts")}`;
    await expect(openHost("node1", { configFile: configWith([file]) })).rejects.toThrow("is not in known_hosts");
    expect(await logsIn("node1", { configFile: configWith([file, "StrictHostKeyChecking accept-new"]) })).toBe(true);
    await execa("ssh", ["-F", configWith([file]), "node1", "true"]);
  });

  it("writes a new host's name as a hash under HashKnownHosts", async () => {
    const lines = [`UserKnownHostsFile ${bed("hashed_hosts")}`, "HashKnownHosts yes"];
    expect(await logsIn("node1", { configFile: configWith([...lines, "StrictHostKeyChecking accept-new"]) })).toBe(
      true,
    );
    expect(readFileSync(bed("hashed_hosts"), "utf8")).not.toContain("127.0.0.1");
    await execa("ssh", ["-F", configWith(lines), "node1", "true"]);
  });

  it("heeds KnownHostsCommand as ssh does", async () => {
    const settings = (command, ...more) =>
      configWith([`KnownHostsCommand ${command}`, "UserKnownHostsFile none", ...more]);
    const keyIn = (name) => readFileSync(bed(name), "utf8").trim();
    for (const command of [`/bin/echo %H "${keyIn("host.pub")}"`, "/bin/echo %H %t %K"]) {
      await execa("ssh", ["-F", settings(command), "node1", "true"]);
      expect(await logsIn("node1", { configFile: settings(command) })).toBe(true);
    }
    const refusals = {
      [`/bin/echo %H ${keyIn("id.pub")}`]: "is not the one in the output of KnownHostsCommand",
      "/bin/echo @revoked * %t %K": "is revoked",
      "/bin/false": "KnownHostsCommand failed",
    };
    for (const [command, message] of Object.entries(refusals)) {
      const configFile = settings(command, "StrictHostKeyChecking accept-new");
      await expect(execa("ssh", ["-F", configFile, "node1", "true"])).rejects.toThrow("exit code 255");
      await expect(openHost("node1", { configFile })).rejects.toThrow(message);
    }
  });

  it("connects from BindAddress", async () => {
    const host = await openHost("node1", { configFile: configWith(["BindAddress 127.0.0.9"]) });
    onTestFinished(() => host.close());
    expect(await host.output(["printenv", "SSH_CLIENT"])).toMatch(/^127\.0\.0\.9 /);
  });

  it("adds no new host to the system's file, where the user has none", async () => {
    const files = ["UserKnownHostsFile none", `GlobalKnownHostsFile ${bed("system_hosts")}`];
    expect(await logsIn("node1", { configFile: configWith([...files, "StrictHostKeyChecking no"]) })).toBe(true);
    expect(existsSync(bed("system_hosts"))).toBe(false);
  });

  it("heeds RevokedHostKeys as ssh does", async () => {
    await execa("ssh-keygen", ["-k", "-f", bed("krl"), bed("host.pub")]);
    const refusals = { "host.pub": "is revoked in", krl: "only OpenSSH can read", absent: "cannot be read" };
    for (const [name, message] of Object.entries(refusals)) {
      const configFile = configWith([`RevokedHostKeys ${bed(name)}`]);
      await expect(execa("ssh", ["-F", configFile, "node1", "true"])).rejects.toThrow("Host key verification failed");
      await expect(openHost("node1", { configFile })).rejects.toThrow(message);
    }
    expect(await logsIn("node1", { configFile: configWith([`RevokedHostKeys ${bed("id.pub")}`]) })).toBe(true);
  });

  it("refuses a changed or revoked key, and finds a hashed name", async () => {
    const configFile = configWith([`UserKnownHostsFile ${bed("hosts")}`, "StrictHostKeyChecking no"]);
    writeFileSync(bed("hosts"), `[127.0.0.1]:${port()} ${readFileSync(bed("id.pub"), "utf8")}`);
    await expect(openHost("node1", { configFile })).rejects.toThrow("is not the one in");
    copyFileSync(bed("known_hosts"), bed("hosts"));
    await execa("ssh-keygen", ["-H", "-f", bed("hosts")]);
    expect(await logsIn("node1", { configFile })).toBe(true);
    appendFileSync(bed("hosts"), `@revoked * ${readFileSync(bed("host.pub"), "utf8")}`);
    await expect(openHost("node1", { configFile })).rejects.toThrow("is revoked");
  });

  it("uses the agent, and does without one that has gone", async () => {
    const agent = execa("ssh-agent", ["-D", "-a", bed("agent")], { reject: false });
    const configFile = configWith([`IdentityAgent ${bed("agent")}`, `IdentityFile ${bed("none")}`], "^Identit");
    try {
      await vi.waitUntil(() => existsSync(bed("agent")), 30_000);
      await expect(openHost("node1", { configFile })).rejects.toThrow("refused the login");
      await execa("ssh-add", [bed("id")], { env: { SSH_AUTH_SOCK: bed("agent") } });
      expect(await logsIn("node1", { configFile })).toBe(true);
    } finally {
      agent.kill();
      await agent;
    }
    rmSync(bed("agent"), { force: true });
    await expect(openHost("node1", { configFile })).rejects.toThrow("refused the login");
  });

  it("offers no more of a full agent's keys than ssh does", async () => {
    const env = { SSH_AUTH_SOCK: bed("full-agent") };
    const agent = execa("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK], { reject: false });
    onTestFinished(() => void agent.kill());
    const strangers = Array.from({ length: 7 }, (_, n) => bed(`stranger-${n}`));
    for (const file of strangers) await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file]);
    await vi.waitUntil(() => existsSync(env.SSH_AUTH_SOCK), 30_000);
    await execa("ssh-add", [...strangers, bed("id")], { env });
    // Only the agent can sign: one file is locked and has no .pub beside it, and the other is a public key.
    copyFileSync(bed("id"), bed("sealed"));
    await execa("ssh-keygen", ["-p", "-a", "1", "-N", "secret", "-f", bed("sealed")]);
    const settings = (...lines) => configWith([`IdentityAgent ${env.SSH_AUTH_SOCK}`, ...lines], "^Identit");
    for (const lines of [[`IdentityFile ${bed("sealed")}`], [`IdentityFile ${bed("id.pub")}`, "IdentitiesOnly yes"]]) {
      await execa("ssh", ["-F", settings(...lines), "node1", "true"]);
      expect(await logsIn("node1", { configFile: settings(...lines) })).toBe(true);
    }
    for (const line of ["IdentitiesOnly yes", "PubkeyAuthentication no"]) {
      const configFile = settings(`IdentityFile ${strangers[0]}`, line);
      await expect(openHost("node1", { configFile })).rejects.toThrow("refused the login");
    }
    expect(readFileSync(bed("sshd.log"), "utf8")).not.toContain("maximum authentication attempts");
  });

  it("asks for a key's passphrase", async () => {
    copyFileSync(bed("id"), bed("locked"));
    await execa("ssh-keygen", ["-p", "-a", "1", "-N", "open sesame", "-f", bed("locked")]);
    const configFile = configWith([`IdentityFile ${bed("locked")}`], "^(IdentityFile|BatchMode)");
    expect(await logsIn("node1", { configFile, ask: async () => "open sesame" })).toBe(true);
  });

  it("goes through a jump host", async () => {
    expect(await logsIn("inner", { configFile: configWith(["Host inner", "ProxyJump gate"]) })).toBe(true);
  });

  it.each([[undefined], [["ssh"]]])("lets go of a silent host when told to (ssh_command %j)", async (sshCommand) => {
    const server = createServer();
    await once(server.listen(0, "127.0.0.1"), "listening");
    const stop = new AbortController();
    const opening = openHost(`node1:${server.address().port}`, { sshCommand, signal: stop.signal });
    const [socket] = await once(server, "connection");
    stop.abort();
    await Promise.all([expect(opening).rejects.toThrow(/abort/), finished(socket.resume()).catch(() => undefined)]);
    server.close();
  });

  it("opens thirty connections at once", async () => {
    expect(await Promise.all(Array.from({ length: 30 }, () => logsIn("node1")))).not.toContain(false);
  });
});

describe.each([[undefined], [["ssh"]]])("a cut connection (ssh_command %j)", (sshCommand) => {
  it("fails what was under way, and the next command connects again", async () => {
    const host = await openHost("node1", { sshCommand });
    const forward = await host.forward(Number(port()));
    const { stdout, stderr, exit } = await host.start(["cat", "/dev/zero"]);
    await stdout.iterator({ destroyOnReturn: false }).next();
    await execa("testbed-cut-ssh");
    const [ending] = await Promise.all([exit, buffer(stdout), buffer(stderr), forward.ended]);
    expect(whyFailed({ ...ending, stdout: "", stderr: "", timedOut: false })).toMatch(/connection was lost/);
    expect(await host.output(["echo", "back"])).toBe("back\n");
    await host.close();
  });
});
