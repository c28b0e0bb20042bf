// Sets up the environment of every process that the tests start.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import which from "which";

export function prepareEnvironment() {
  const { env } = process;
  // The tests' workspaces stay out of the user's own list, which `status --all` reads.
  const state = mkdtempSync(join(tmpdir(), "pairgrid-state-"));
  env.XDG_STATE_HOME = state;
  process.on("exit", () => rmSync(state, { recursive: true, force: true }));

  // Given extra certificates, Node parses them and all its own at every start. Only npm needs them.
  if (env.NODE_EXTRA_CA_CERTS) env.PAIRGRID_TEST_NPM_CA_CERTS = env.NODE_EXTRA_CA_CERTS;
  delete env.NODE_EXTRA_CA_CERTS;

  // A version manager's shim takes several times as long to start as the Python that it stands for.
  const python = which.sync("python3", { nothrow: true });
  if (!python) return;
  const real = execFileSync(python, ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
  if (real !== python) env.PATH = `${dirname(real)}${delimiter}${env.PATH}`;
}
