import { closeSync, openSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import { packagePath } from "../../../common/paths.js";
import { KERNEL_FLAGS, KERNEL_FOLDER } from "../../../functions/native/targets.js";
import { bytesOf } from "./support.js";

/** Compiles the kernels for Arm64, with tile-driver.cpp in place of the addon. */
export async function buildDriver(folder) {
  const kernels = ["kernels.simd.cpp", "sieve.cpp"].map((file) => join(KERNEL_FOLDER, file));
  const sources = [...kernels, packagePath("test", "functions", "builtin", "tile-driver.cpp")];
  const flags = [...KERNEL_FLAGS, "-DISA=portable", "-static", "-I", KERNEL_FOLDER];
  await execa("aarch64-linux-gnu-g++", [...sources, ...flags, "-o", join(folder, "driver")]);
}

/** Gives the two ends of a pipe that blocks, since a kernel's call is synchronous. */
function openPipe(path) {
  execaSync("mkfifo", [path]);
  const both = openSync(path, "r+");
  const ends = [openSync(path, "r"), openSync(path, "w")];
  closeSync(both);
  return ends;
}

/** The kernels of the driver in `folder`, on one of QEMU's processors. */
export function emulatedKernels(folder, cpu) {
  const [[input, jobs], [outcomes, output]] = ["in", "out"].map((end) => openPipe(join(folder, `${cpu}.${end}`)));
  const driver = execa("qemu-aarch64", ["-cpu", cpu, "driver"], { cwd: folder, stdio: [input, output, "inherit"] });
  closeSync(input);
  closeSync(output);
  const read = (size) => {
    const bytes = new Uint8Array(size);
    for (let at = 0, count = 0; at < size; at += count) {
      count = readSync(outcomes, bytes.subarray(at));
      if (count === 0) throw new Error(`the kernels died on ${cpu}`);
    }
    return bytes.buffer;
  };
  const receive = () => read(new Uint32Array(read(4))[0]);
  const send = (job) => {
    const { rows, columns, filter = {} } = job;
    const { k, threshold, rowBounds, columnBounds, rowRanks, columnRanks } = filter;
    const numbers = [job.items, job.float64, job.diagonal, job.upper, "kind" in filter, job.sign, job.dropDiagonal];
    const items = [rows.data, rows.offsets, columns.data, columns.offsets];
    const limits = [rowBounds, columnBounds, rowRanks, columnRanks];
    const arrays = [
      Buffer.from(`${job.name}\0`),
      Float64Array.from([...numbers, k, threshold], (number) => Number(number ?? 0)),
      job.params,
      job.table,
      ...items,
      ...limits,
    ].map((array = new Uint8Array()) => bytesOf(array));
    writeFileSync(jobs, Buffer.concat(arrays.flatMap((bytes) => [bytesOf(Uint32Array.of(bytes.length)), bytes])));
  };
  return {
    name: `Arm64 ${cpu}`,
    dense(job) {
      send(job);
      bytesOf(job.values).set(new Uint8Array(receive()));
    },
    sparse(job) {
      send(job);
      // As `Cell` in sieve.h.
      const [cells, [diagonal, other]] = [receive(), new Float64Array(receive())];
      const [costs, places, count] = [new Float64Array(cells), new Uint32Array(cells), cells.byteLength / 16];
      return {
        rows: new Uint32Array(count).map((_, i) => places[4 * i + 2]),
        columns: new Uint32Array(count).map((_, i) => places[4 * i + 3]),
        values: new (job.float64 ? Float64Array : Float32Array)(count).map((_, i) => job.sign * costs[2 * i]),
        empty: { diagonal, other },
      };
    },
    async close() {
      closeSync(jobs);
      closeSync(outcomes);
      await driver;
    },
  };
}
