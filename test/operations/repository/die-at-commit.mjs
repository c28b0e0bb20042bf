// Preloaded into the command: kills it just before, or just after, the Nth commit that changes the repository.
import pg from "pg";

const [side, nth] = process.env.DIE_AT.split(" ");
const CHANGE = /\b(INSERT INTO|UPDATE|DELETE FROM) (?!telemetry|ingest_log|audits)/;
const query = Reflect.get(pg.Client.prototype, "query");
let commits = 0;

pg.Client.prototype.query = async function (request, ...rest) {
  const text = request.text ?? request;
  const fatal = text === "COMMIT" && this.changed && ++commits === Number(nth);
  this.changed = text !== "BEGIN" && (this.changed || CHANGE.test(text));
  if (fatal && side === "before") process.kill(process.pid, "SIGKILL");
  const result = await Promise.resolve(query.call(this, request, ...rest));
  if (fatal) process.kill(process.pid, "SIGKILL");
  return result;
};
