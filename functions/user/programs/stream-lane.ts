import { type Fault, isFault } from "../faults.js";
import { pause } from "../retries.js";
import type { Tile } from "../tile.js";
import type { Answer } from "./answers.js";
import { commandOf } from "./command.js";
import { ProgramLane } from "./program-lane.js";
import { runOnce } from "./starter.js";
import { StreamProgram } from "./stream.js";

/** The longest wait, after a tile's last answer, for a line that would show the program to be out of step. */
const LINGER_MS = 50;

/** `stream:`, where a line too many would shift every later answer into the wrong cell. */
export class StreamLane extends ProgramLane {
  private readonly program = new StreamProgram(this.spec, this.runtime);

  async evaluate(tile: Tile): Promise<void> {
    if (!this.program.outOfStep) {
      const start = tile.next;
      await this.inStep(tile);
      if (!this.program.outOfStep) return;
      this.runtime.log(
        "the stream: program printed more lines than it was asked for, so each pair now gets a process\n",
      );
      await this.program.close();
      tile.rewindTo(start);
    }
    while (tile.open) await this.settle(tile, await this.alone(tile));
  }

  close(): Promise<void> {
    return this.program.close();
  }

  private async inStep(tile: Tile): Promise<void> {
    let slowest = 0;
    while (tile.open && !this.program.outOfStep) {
      this.items.trim();
      const asked = performance.now();
      const said = await this.program.ask(this.pathsOf(tile, tile.next), tile.stop);
      slowest = Math.max(slowest, performance.now() - asked);
      const result = isFault(said) ? said : this.read(said.text);
      if (isFault(result)) await this.program.abandon();
      await this.settle(tile, result);
    }
    await pause(Math.min(LINGER_MS, 2 * slowest), tile.stop);
  }

  /** Asks a process of its own, all of whose output is the answer. */
  private async alone(tile: Tile): Promise<Answer | Fault> {
    this.items.trim();
    const input = `${this.pathsOf(tile, tile.next).join("\t")}\n`;
    const result = await runOnce(this.runtime, commandOf(this.spec, this.runtime), {
      capture: true,
      input,
      stop: tile.stop,
    });
    return isFault(result) ? result : this.read(result.stdout.toString());
  }
}
