import { describe } from "vitest";
import { openHost } from "../../hosts/host.js";
import { behavesAsHost } from "./behaviour.js";

describe("this machine", () => behavesAsHost(() => openHost()));
