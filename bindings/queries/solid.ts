// Prepares a target for inside tests: derives what the rule needs of each mesh, and refuses a mesh that has no inside.
import { RULE_AUTO, RULE_PARITY, RULE_SIDE, RULE_WINDING } from "../../assembly/memory/records.js";
import { checkChoice } from "../runtime/check.js";
import { CaromError } from "../runtime/error.js";
import type { Scratch } from "../runtime/scratch.js";
import { DIPOLES, isClosed, isSolid } from "../shapes/adjacency.js";
import { shapeOf } from "../shapes/body.js";
import type { ElementStore } from "../shapes/element-store.js";
import { EXPOSED } from "../shapes/exposed.js";
import { MeshStore } from "../shapes/mesh-store.js";
import { type Filter, STORE } from "../shared/base-world.js";
import { Scene, storesOf, type Target, writeTarget } from "./target.js";

const RULES = { auto: RULE_AUTO, parity: RULE_PARITY, winding: RULE_WINDING, side: RULE_SIDE };
const RULE_NAMES = Object.keys(RULES) as (keyof typeof RULES)[];

export function readRule(rule: unknown): number {
  return rule === undefined ? RULE_AUTO : RULES[checkChoice("rule", rule, RULE_NAMES)];
}

/** Derives the rule's data, and returns whether the mesh has an inside by it. */
function prepareMesh(scratch: Scratch, mesh: MeshStore, rule: number): boolean {
  if (rule === RULE_AUTO) return isSolid(scratch, mesh);
  if (rule === RULE_PARITY) return isClosed(scratch, mesh);
  if (rule === RULE_WINDING) mesh.derive(scratch, DIPOLES);
  return true;
}

function openMesh(subject: string, rule: number): CaromError {
  const message =
    rule === RULE_PARITY
      ? `${subject} is not closed, so it has no inside by parity; try rule: "auto" or "winding"`
      : `${subject} is a surface and no solid: it has large holes, or has holes and faces inward; try rule: "side" or "winding"`;
  return new CaromError("OPEN_MESH", message);
}

/**
 * `writeTarget`, plus the rule's data, and with `needsDepth` that for distances from inside. A mesh with no inside
 * throws, except in a world, where it contains nothing.
 */
export function writeForContainment(
  scratch: Scratch,
  target: Target,
  rule: number,
  filter?: Filter,
  needsDepth = false,
): number {
  const address = writeTarget(scratch, "target", target, filter);
  const skipsBuried = needsDepth && rule === RULE_AUTO;
  const prepare = (mesh: ElementStore): void => {
    if (!(mesh instanceof MeshStore)) return;
    if (prepareMesh(scratch, mesh, rule)) {
      if (skipsBuried) mesh.derive(scratch, EXPOSED);
    } else if (!(target instanceof Scene)) {
      throw openMesh(shapeOf(target).kind === "mesh" ? "target" : "a mesh in target", rule);
    }
  };
  if (target instanceof Scene) {
    target[STORE].prepareStores(skipsBuried ? EXPOSED : rule, prepare);
    target[STORE].listFields(scratch, address);
  } else storesOf(target).forEach(prepare);
  return address;
}
