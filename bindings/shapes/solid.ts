// What a body needs before it can be asked what is inside it.
import { RULE_PARITY, RULE_WINDING } from "../../assembly/memory/layout.js";
import { checkChoice } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import { isClosed } from "./adjacency.js";
import { shapeOf, writeBody } from "./body.js";
import type { Derived } from "./mesh-store.js";
import { type Body, TRAITS } from "./shape.js";

const RULE_NAMES = ["parity", "winding"] as const;

const DIPOLES: Derived = {
  bytes: (scratch, mesh) => scratch.kernels.dipoleBytes(mesh.record) >>> 0,
  build: (scratch, mesh, address) => scratch.kernels.buildDipoles(mesh.record, address),
};

export function readRule(rule: unknown): number {
  return rule === undefined || checkChoice("rule", rule, RULE_NAMES) === "parity" ? RULE_PARITY : RULE_WINDING;
}

export function writeSolid(scratch: Scratch, name: string, body: Body, rule: number): number {
  const address = writeBody(scratch, name, body);
  const shape = shapeOf(body);
  for (const mesh of shape[TRAITS].meshes) {
    if (rule === RULE_WINDING) {
      mesh.derive(scratch, DIPOLES);
    } else if (!isClosed(scratch, mesh)) {
      const subject = shape.kind === "mesh" ? name : `a mesh in ${name}`;
      throw new CaromError("OPEN_MESH", `${subject} is not closed, so it has no inside by parity; try rule: "winding"`);
    }
  }
  return address;
}
