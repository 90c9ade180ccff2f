// Starts the kernels with assertions, and gives access to their validators, which the public API does not have.

import * as carom from "carom";
import * as carom2d from "carom/2d";
import { ELEMENT_SETS } from "../support/element-sets.js";

const started = [];
const { Instance } = WebAssembly;
WebAssembly.Instance = class extends Instance {
  constructor(module, imports) {
    super(module, imports);
    started.push({ kernels: this.exports, memory: imports.env.memory });
  }
};
await import("../support/use-debug-kernels.js");
WebAssembly.Instance = Instance;
export const [instance3d, instance2d] = started;

const VALIDATORS = [
  ...Object.entries(carom)
    .filter(([name]) => name === "MeshShape" || name.replace("Shape", "") in ELEMENT_SETS)
    .map(([, type]) => [type, instance3d.kernels.validateBvh]),
  [carom.CompoundShape, instance3d.kernels.validateDynamicTree],
  [carom.World, instance3d.kernels.validateDynamicTree],
  [carom2d.World, instance2d.kernels.validateDynamicTree],
];

/** These two calls bring nothing up to date, so they hide no stale state from later queries. */
function isDisposed(handle) {
  try {
    if (handle.ids) handle.ids();
    else handle.at({});
    return false;
  } catch (error) {
    if (error.code !== "DISPOSED") throw error;
    return true;
  }
}

/** Throws if a handle has a BVH or a dynamic tree that breaks an invariant. Returns whether it has one. */
export function validate(handle) {
  const [, validator] = VALIDATORS.find(([type]) => handle instanceof type) ?? [];
  if (!validator || isDisposed(handle)) return false;
  // A handle keeps the address of its record under a symbol.
  const records = Object.getOwnPropertySymbols(handle).map((key) => handle[key].record);
  validator(records.find(Boolean));
  return true;
}
