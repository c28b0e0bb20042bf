import type { BuiltinSpec } from "./builtin/spec.js";
import type { FunctionDefinition } from "./definition.js";
import type { UserSpec } from "./user/spec.js";

export type ComparisonSpec = BuiltinSpec | UserSpec;
export type Comparison = FunctionDefinition<ComparisonSpec>;
