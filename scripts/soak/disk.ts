import { mkdir } from "node:fs/promises";
import { execa } from "execa";

const MEGABYTES = 400;
/** EXT4_IOC_SHUTDOWN, with the flag that writes neither the data nor the journal. */
const SHUT_DOWN = `import fcntl, os, struct, sys
fcntl.ioctl(os.open(sys.argv[1], os.O_RDONLY), 0x8004587D, struct.pack("I", 2))`;

/** A small ext4 on a loop device. */
export class Disk {
  private constructor(readonly path: string) {}

  get image(): string {
    return `${this.path}.image`;
  }

  static async create(path: string): Promise<Disk> {
    await mkdir(path);
    const disk = new Disk(path);
    await execa("mkfs.ext4", ["-q", "-m", "0", "-b", "4096", disk.image, `${MEGABYTES}M`]);
    await disk.mount();
    return disk;
  }

  /** The journal is committed only on request, so what nobody synced stays open to loss. */
  async mount(): Promise<void> {
    await execa("mount", ["-o", "loop,commit=3600,noauto_da_alloc", this.image, this.path]);
  }

  /** False while a process holds it. */
  async unmount(): Promise<boolean> {
    return !(await execa("umount", [this.path], { reject: false })).failed;
  }

  /** Nothing more reaches the device until it is mounted again. */
  async cutOff(): Promise<void> {
    await execa("python3", ["-c", SHUT_DOWN, this.path]);
  }
}
