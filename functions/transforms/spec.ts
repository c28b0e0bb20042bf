import type { ImageFormat } from "../../formats/image.js";

/** What a worker needs to run a built-in transform. `kind` tells it from a user's. */
export type BuiltinTransformSpec = { version: 1; kind: "builtin" } & (
  | { name: "convert"; format: ImageFormat; grey: boolean }
  /** With no `format`, an image keeps its own. With one side only, it keeps its proportions. */
  | { name: "resize"; format?: ImageFormat; grey: boolean; width?: number; height?: number }
  | { name: "lbp"; rows: number; columns: number; radius: number; scale: "sqrt" | "linear" }
);
