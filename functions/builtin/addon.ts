export type Kernel = "avx512" | "avx2" | "portable" | "typescript";

export interface KernelChoice {
  kernel: Kernel;
  arithmetic: "fused" | "plain";
  /** Why this host falls back to TypeScript, and the cure. */
  problem?: string;
}

export function nativeKernel(): KernelChoice {
  return { kernel: "typescript", arithmetic: "plain" };
}
