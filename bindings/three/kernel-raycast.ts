// Calls the WebAssembly ray kernels for a three.js Raycaster. Hits are unsorted, and hold only what three.js needs.
import { type Raycaster, Vector3 } from "three";
import * as results from "../../assembly/memory/results.js";
import { type RayOptions, readSide } from "../queries/rays.js";
import { checkDistance } from "../runtime/check.js";
import { recordOf } from "../runtime/handle.js";
import { collectList } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { writeBodyOfRecord } from "../shapes/body.js";
import type { MeshShape } from "../shapes/mesh.js";
import { readPose } from "../shapes/pose.js";

export interface KernelHit {
  distance: number;
  point: Vector3;
  triangle: number;
  /** The barycentric coordinates of the point. */
  weights: Vector3;
}

const ENTRY_BYTES = results.LIST_ENTRY_BYTES + results.HIT_SLOTS * Float64Array.BYTES_PER_ELEMENT;

/** `hits` is the byte address of an array of hits, each of `HIT_SLOTS` slots. A slot is one f64, hence the `>>> 3`. */
function readHit({ heap: { f64 } }: Scratch, hits: number, index: number): KernelHit {
  const at = (hits >>> 3) + index * results.HIT_SLOTS;
  const second = f64[at + results.HIT_BARYCENTRIC];
  const third = f64[at + results.HIT_BARYCENTRIC + 1];
  return {
    distance: f64[at + results.HIT_DISTANCE],
    point: new Vector3(f64[at + results.HIT_POINT], f64[at + results.HIT_POINT + 1], f64[at + results.HIT_POINT + 2]),
    triangle: f64[at + results.HIT_WHERE + results.WHERE_TRIANGLE] | 0,
    weights: new Vector3(1 - second - third, second, third),
  };
}

export function raycastShape(
  shape: MeshShape,
  pose: Numbers,
  raycaster: Raycaster,
  side: RayOptions["side"],
): KernelHit[] {
  const { origin, direction } = raycaster.ray;
  if (direction.x === 0 && direction.y === 0 && direction.z === 0) return [];
  const near = checkDistance("near", Math.max(raycaster.near, 0), 0);
  const far = checkDistance("far", raycaster.far, Infinity);
  const sides = readSide(side);
  const matrix = readPose("matrixWorld", pose);
  return call((scratch, kernels) => {
    const ray = scratch.putVector(scratch.reserveSlots(6), "origin", origin);
    scratch.putVector(ray + 3 * Float64Array.BYTES_PER_ELEMENT, "direction", direction);
    const body = writeBodyOfRecord(scratch, "the mesh", recordOf("the mesh", shape), matrix);
    if (raycaster.firstHitOnly) {
      const hit = scratch.reserveSlots(results.HIT_SLOTS);
      return kernels.raycast(body, ray, near, far, sides, hit) ? [readHit(scratch, hit, 0)] : [];
    }
    const fill = (hits: number, capacity: number): number =>
      kernels.raycastAll(body, ray, near, far, sides, hits, capacity);
    const { entries, count } = collectList(scratch, "hits", fill, ENTRY_BYTES);
    const found: KernelHit[] = [];
    for (let i = 0; i < count; i++) found.push(readHit(scratch, entries, i));
    return found;
  });
}
