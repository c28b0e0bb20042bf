// Prints the outcome of a simulated run of 10,000 workers. Bundled, it runs twice as fast as under the test runner.
import { simulate } from "./simulation.js";

const size = 14_000;
const sizes = { rows: size, columns: size, blockItems: 1024, blockBytes: 8e6, secondsPerPair: 0.12, cores: 2 };
const scenario = { seed: 1, shape: "symmetric", meanLife: 600, delay: 0.02, maxWorkers: 10_500, ...sizes };

/** A bit for each cell. Only those on or above the diagonal are computed. */
const committed = new Int32Array((size * size) / 32);
let [pairs, overlaps] = [0, 0];
const outcome = simulate(scenario, ({ area }) => {
  for (let row = area.row, left = area.done; left > 0; row++, left -= area.columns) {
    const end = area.column + Math.min(left, area.columns);
    for (let column = Math.max(row, area.column); column < end; column++) {
      const cell = row * size + column;
      if (column >= size || committed[cell >> 5] & (1 << (cell & 31))) overlaps++;
      else pairs++;
      committed[cell >> 5] |= 1 << (cell & 31);
    }
  }
});
console.log(JSON.stringify({ ...outcome, overlaps, covered: pairs === (size * (size + 1)) / 2 }));
