// The mass properties of a body, and the volume that two bodies have in common.

import * as layout from "../../assembly/memory/results.js";
import { CaromError } from "../runtime/error.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vec3 } from "../runtime/types.js";
import { FACINGS, isSolid } from "../shapes/adjacency.js";
import { shapeOf, writeBody } from "../shapes/body.js";
import { BoxShape } from "../shapes/convex.js";
import { refuseNonMeshes } from "../shapes/element-shape.js";
import { HullShape } from "../shapes/hull.js";
import { MeshShape } from "../shapes/mesh.js";
import { MeshStore } from "../shapes/mesh-store.js";
import { type Body, type Shape, TRAITS } from "../shapes/shape.js";

/** Enough for two solids of a few hundred triangles. */
const FIRST_WORKSPACE_BYTES = 1 << 18;

export interface MassProperties {
  /** Also the mass, at density 1. */
  volume: number;
  area: number;
  centroid: Vec3;
  /**
   * The inertia tensor about the centroid, along the world's axes: the nine numbers of a symmetric 3 by 3 matrix. Those
   * off its diagonal are the negated products, such as -∫xy. For a body's own axes, pass the bare shape.
   */
  inertia: number[];
}

/** The meshes in a shape. Throws unless each is a solid. */
function solidMeshesOf(scratch: Scratch, name: string, shape: Shape): MeshStore[] {
  refuseNonMeshes(name, shape);
  return shape[TRAITS].stores.map((store) => {
    if (store instanceof MeshStore && isSolid(scratch, store)) return store;
    const subject = shape instanceof MeshShape ? name : `a mesh in ${name}`;
    throw new CaromError("OPEN_MESH", `${subject} is a surface and not a solid, so it has no volume`);
  });
}

/**
 * The volume, area, centroid and inertia tensor of any bounded solid, at density 1. A mesh may be inside out, and its
 * holes are spanned. Parts or shells that overlap count twice.
 *
 * Multiply `volume` and `inertia` by your density. Round shapes have closed forms, so all results are right to
 * rounding. A flat or empty shape has a volume and an inertia of 0, the centre of its `bounds` for a centroid, and the
 * area of both its sides. Moments underflow below about 1e-308, or sooner if a pose stretches a shape's thin side by
 * more than its long side could take within the limit on coordinates.
 * @throws CaromError OPEN_MESH for a mesh that is not `solid`, and UNSUPPORTED for a half-space or a shape made of
 * elements that is no mesh.
 */
export function massProperties(body: Body): MassProperties {
  return call((scratch, kernels) => {
    const address = writeBody(scratch, "body", body);
    const shape = shapeOf(body);
    if (shape[TRAITS].hasHalfSpace) {
      throw new CaromError("UNSUPPORTED", "body has a half-space, whose volume is not bounded");
    }
    for (const mesh of solidMeshesOf(scratch, "body", shape)) mesh.derive(scratch, FACINGS);
    const out = scratch.reserveSlots(layout.MASS_SLOTS);
    kernels.findMassProperties(address, out);
    return {
      volume: scratch.slot(out, layout.MASS_VOLUME),
      area: scratch.slot(out, layout.MASS_AREA),
      centroid: scratch.vector(out, layout.MASS_CENTROID),
      inertia: Array.from({ length: 9 }, (_, i) => scratch.slot(out, layout.MASS_INERTIA + i)),
    };
  });
}

function writePolyhedron(scratch: Scratch, name: string, body: Body): number {
  const address = writeBody(scratch, name, body);
  const shape = shapeOf(body);
  refuseNonMeshes(name, shape);
  if (shape instanceof HullShape ? shape.radius > 0 : !(shape instanceof BoxShape || shape instanceof MeshShape)) {
    const found = shape instanceof HullShape ? `a hull of radius ${shape.radius}` : `a ${shape.kind}`;
    throw new CaromError("UNSUPPORTED", `${name} must be a box, a hull without a radius or a mesh, but is ${found}`);
  }
  solidMeshesOf(scratch, name, shape);
  return address;
}

/**
 * The volume of all that is inside both bodies. Each is a box, a hull without a radius, or a solid mesh, whose holes
 * are spanned.
 *
 * Shells of one mesh that cross count once. The result is 0 or more, and its error is that of moving the faces by a few
 * dozen f64 roundings of the bodies' size. The time grows as about n log n, and the memory as n, for the n triangles in
 * and in line with the box that both AABBs share. If each crosses all the others, the time can reach n³.
 * @throws CaromError OPEN_MESH for a mesh that is not `solid`, and UNSUPPORTED for any other shape.
 */
export function overlapVolume(a: Body, b: Body): number {
  return call((scratch, kernels) => {
    const bodyA = writePolyhedron(scratch, "a", a);
    const bodyB = writePolyhedron(scratch, "b", b);
    for (let bytes = FIRST_WORKSPACE_BYTES; ; bytes *= 2) {
      const volume = call((attempt) => kernels.findOverlapVolume(bodyA, bodyB, attempt.reserve(bytes), bytes));
      if (volume !== layout.WORKSPACE_FULL) return volume;
    }
  });
}
