import { randomBytes } from "node:crypto";
import { execa } from "execa";

/**
 * Hosts in network namespaces of their own, on one switch, with every link shaped in both directions. Host 0 is the
 * master's. Nothing here has a route to the outside. Needs root and iproute2.
 */
export class Network {
  readonly #prefix = `pairgrid-${randomBytes(3).toString("hex")}`;
  readonly #switch = `${this.#prefix}-switch`;
  /** The hosts' namespaces. */
  readonly hosts: string[];

  private constructor(count: number) {
    this.hosts = Array.from({ length: count }, (_, host) => `${this.#prefix}-${host}`);
  }

  static async create(count: number, megabits: number): Promise<Network> {
    const network = new Network(count);
    try {
      await network.#wire(`root tbf rate ${megabits}mbit burst 64kb latency 50ms`);
    } catch (error) {
      await network.close();
      throw error;
    }
    return network;
  }

  addressOf(host: number): string {
    return `10.78.0.${host + 1}`;
  }

  /** From now on the other hosts reach the master's, and what they send each other is dropped in silence. */
  blockPeers(): Promise<void> {
    const isolate = (_: string, index: number): string => `link set port${index + 1} type bridge_slave isolated on`;
    return batch("ip", this.#switch, this.hosts.slice(1).map(isolate));
  }

  /** Cuts a host off, without its link going down. */
  partition(host: number): Promise<void> {
    return batch("ip", this.#switch, [`link set port${host} nomaster`]);
  }

  /** As the kernel counts them, with headers and retransmissions. */
  async bytesSent(host: number): Promise<number> {
    const { stdout } = await execa("ip", ["-n", this.hosts[host], "-json", "-stats", "link", "show", "eth0"]);
    return JSON.parse(stdout)[0].stats64.tx.bytes;
  }

  async close(): Promise<void> {
    const input = [...this.hosts, this.#switch].map((name) => `netns delete ${name}\n`).join("");
    await execa("ip", ["-force", "-batch", "-"], { input, reject: false });
  }

  async #wire(shaping: string): Promise<void> {
    await execa("ip", ["netns", "add", this.#switch]);
    await batch("ip", this.#switch, ["link add bridge0 type bridge", "link set bridge0 up"]);
    for (const [host, name] of this.hosts.entries()) {
      await execa("ip", ["netns", "add", name]);
      await batch("ip", this.#switch, [
        `link add port${host} type veth peer name eth0 netns ${name}`,
        `link set port${host} master bridge0 up`,
      ]);
      await batch("ip", name, [
        `address add ${this.addressOf(host)}/24 dev eth0`,
        "link set eth0 up",
        "link set lo up",
      ]);
      await batch("tc", name, [`qdisc add dev eth0 ${shaping}`]);
      await batch("tc", this.#switch, [`qdisc add dev port${host} ${shaping}`]);
    }
  }
}

async function batch(program: "ip" | "tc", namespace: string, lines: string[]): Promise<void> {
  await execa(program, ["-n", namespace, "-batch", "-"], { input: `${lines.join("\n")}\n` });
}
