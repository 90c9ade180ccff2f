// The mesh that a convex decomposition works on, with its tolerances and its budget. search.ts has the algorithm.

import { takeMeshInstance } from "../bvh/mesh-instance";
import { Mesh, meshOf } from "../bvh/sources/mesh";
import { greater } from "../math/scalar";
import { minus, Vec3 } from "../math/vector";
import { BODY_SHAPE, DEFAULT_TOLERANCE } from "../memory/records";
import { rewind, scratchMark } from "../memory/scratch";
import { U32Array } from "../memory/u32-array";
import { encloses } from "../mesh/parity";
import { Body } from "../shape/shape";

/**
 * 2^-42 of the largest coordinate, or 2048u for the unit roundoff u = 2^-53. A cut moves a corner off its edge by under
 * 6u of that coordinate, and errs in a distance from its plane by under 24u. No part has as many as 300 cuts, as deep
 * cuts halve their part.
 */
const CUT_ERROR: f64 = 2.2737367544323206e-13;
/** The least tolerance, as a multiple of `roundingError`. It leaves room to grow each hull by that error. */
const MIN_TOLERANCE: f64 = 64;
/** The default tolerance, as a fraction of the diagonal of the mesh's AABB. */
const DEFAULT_FRACTION: f64 = 0.02;
/** The budget. A step is a point query, a triangle or a face of a cell clipped, or a point given to a hull. */
const MAX_STEPS: f64 = 20e6;
/** For each piece after the first, since each may take its own share of parts. */
const MAX_STEPS_PER_PIECE: f64 = 1e6;
/** Few triangles need few parts, so these cap the two above. Otherwise a small mesh would take long to be refused. */
const SMALL_MESH_STEPS: f64 = 2e6;
const SMALL_MESH_STEPS_PER_TRIANGLE: f64 = 32768;
/** On top of either, for the passes over all of a large mesh. */
const MAX_STEPS_PER_TRIANGLE: f64 = 256;

@unmanaged
export class DecomposeInput {
  diagonal: f64;
  tolerance: f64;
  /** How far a computed corner of a part may be from where it should be. */
  roundingError: f64;
  stepsLeft: f64;
  body: Body;
  /** The mesh without the faces that are buried in it, from which depths are measured. */
  surface: Body;
  /** For each vertex, the last `stamp` under which it was gathered, so that a hull gets it only once. */
  stamps: U32Array;
  stamp: u32;
  isSolid: bool;

  start(body: Body, surface: Body, isSolid: bool, pieceCount: u32, tolerance: f64, stamps: usize): void {
    const mark = scratchMark();
    const mesh = meshOf(body);
    const diagonal = minus(mesh.max, mesh.min).length();
    const wanted = tolerance === DEFAULT_TOLERANCE ? DEFAULT_FRACTION * diagonal : min(tolerance, 4 * diagonal);
    this.diagonal = diagonal;
    this.roundingError = CUT_ERROR * greater(mesh.min.maxAbs(), mesh.max.maxAbs());
    this.tolerance = greater(wanted, MIN_TOLERANCE * this.roundingError);
    const triangleCount = f64(mesh.triangleCount);
    const byPieces = MAX_STEPS + MAX_STEPS_PER_PIECE * max(f64(pieceCount) - 1, 0);
    const byTriangles = SMALL_MESH_STEPS + SMALL_MESH_STEPS_PER_TRIANGLE * triangleCount;
    this.stepsLeft = min(byPieces, byTriangles) + MAX_STEPS_PER_TRIANGLE * triangleCount;
    this.body = body;
    this.surface = surface;
    if (mesh.exposed) store<usize>(changetype<usize>(surface), mesh.exposed, BODY_SHAPE);
    this.stamps = changetype<U32Array>(stamps).clear(mesh.vertexCount);
    this.stamp = 0;
    this.isSolid = isSolid;
    rewind(mark);
  }

  get mesh(): Mesh {
    return meshOf(this.body);
  }

  /** The part of the tolerance that is set aside for growing the finished hulls. */
  get growth(): f64 {
    return this.tolerance / 16;
  }

  /** The rest of the tolerance: how far a hull may stand out from the mesh before it is grown. */
  get allowance(): f64 {
    return this.tolerance - this.growth;
  }

  isFirstVisit(vertex: u32): bool {
    const isFirst = this.stamps.at(vertex) !== this.stamp;
    this.stamps.set(vertex, this.stamp);
    return isFirst;
  }

  /** Whether the mesh is a solid and has the point inside. */
  contains(point: Vec3): bool {
    const mark = scratchMark();
    const isInside = encloses(takeMeshInstance(this.body), point);
    rewind(mark);
    return isInside;
  }
}

export function isOverBudget(input: DecomposeInput): bool {
  return input.stepsLeft < 0;
}
