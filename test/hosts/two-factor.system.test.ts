// A real sshd asks for codes only through PAM, which a test may not set up.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execaSync } from "execa";
import ssh2 from "ssh2";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { openHost } from "../../hosts/host.js";

describe("a site that wants a key and then a code", () => {
  const folder = mkdtempSync(join(tmpdir(), "pairgrid-2fa-"));
  const configFile = join(folder, "config");
  const hostKey = ssh2.utils.generateKeyPairSync("ecdsa", { bits: 256 });
  const answers = [];
  const server = new ssh2.Server({ hostKeys: [hostKey.private] }, (client) => {
    let hasKey = false;
    client.on("error", () => undefined);
    client.on("authentication", (attempt) => {
      if (attempt.method === "publickey" && !attempt.signature) return attempt.accept();
      if (attempt.method === "publickey") hasKey = true;
      if (!hasKey) return attempt.reject(["publickey"]);
      if (attempt.method !== "keyboard-interactive") return attempt.reject(["keyboard-interactive"], true);
      attempt.prompt([{ prompt: "Code: ", echo: false }], (given) => {
        if (Array.isArray(given)) answers.push(...given);
        if (given[0] === "123456") attempt.accept();
        else attempt.reject(["keyboard-interactive"]);
      });
    });
  });

  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address();
    execaSync("ssh-keygen", ["-q", "-t", "ecdsa", "-N", "", "-f", join(folder, "id")]);
    writeFileSync(join(folder, "known"), `[127.0.0.1]:${port} ${hostKey.public}\n`);
    const files = `IdentityFile ${folder}/id\nUserKnownHostsFile ${folder}/known\nIdentityAgent none`;
    writeFileSync(configFile, `HostName 127.0.0.1\nPort ${port}\n${files}\n`);
  });
  afterAll(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });

  it("gets no made-up answer when there is nobody to ask", async () => {
    await expect(openHost("me@login", { configFile, ask: async () => undefined })).rejects.toThrow("refused the login");
    expect(answers).toEqual([]);
  });

  it("lets in a user who answers", async () => {
    const questions = [];
    const ask = async (...question) => questions.push(question) && "123456";
    await (await openHost("me@login", { configFile, ask })).close();
    expect(questions).toEqual([["(me@127.0.0.1) Code: ", false]]);
    expect(answers).toEqual(["123456"]);
  });
});
