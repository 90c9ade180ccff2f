// `decompose`: gives the kernels of the convex decomposition their memory, and calls them step by step.
// assembly/decompose/search.ts has the algorithm. A part is the mesh within a cell, an intersection of half-spaces. It
// is "tight" if its convex hull stands out from the mesh by no more than the tolerance.

import { MAX_HULL_POINTS, MAX_PARTS } from "../../assembly/memory/limits.js";
import { DEFAULT_TOLERANCE } from "../../assembly/memory/records.js";
import { checkCount, checkOptions, checkPositive } from "../runtime/check.js";
import { CaromError, tooLarge } from "../runtime/error.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import { copyCaps, countShells } from "../shapes/adjacency.js";
import { writeBody } from "../shapes/body.js";
import { CompoundShape } from "../shapes/compound.js";
import { EXPOSED } from "../shapes/exposed.js";
import { HullShape } from "../shapes/hull.js";
import { MeshShape, meshStoreOf } from "../shapes/mesh.js";
import type { MeshStore } from "../shapes/mesh-store.js";

/** The default for `maxParts`, for each connected piece of the mesh. */
const PARTS_PER_PIECE = 64;
/** The first guess at a part's number of points is its number of triangles, plus this for the corners that cuts add. */
const SPARE_POINTS = 512;
const UNCUT_CELL = 0;

/** A kernel's `Part`. */
interface Part {
  address: number;
  triangleCount: number;
  isCut: boolean;
  isTight: boolean;
}

/** A kernel's `PartHull`, and the points that it was made from. The address is 0 if there are none. */
interface PartHull {
  address: number;
  points: number;
  pointCount: number;
  vertexCount: number;
}

/** Disposing of it disposes of its hulls. Garbage collection frees each separately, since a hull may outlive it. */
class Decomposition extends CompoundShape {
  override dispose(): void {
    super.dispose();
    for (const { shape } of this.parts) shape.dispose();
  }
}

class Decomposer {
  readonly #scratch: Scratch;
  readonly #search: number;
  /** By address, oldest first. Each is a block of the heap, since it is freed when it is cut. */
  readonly #parts = new Map<number, Part>();

  constructor(scratch: Scratch, mesh: MeshShape, tolerance: number) {
    this.#scratch = scratch;
    this.#search = scratch.reserve(scratch.kernels.partSearchBytes(mesh.vertexCount));
    const store = meshStoreOf("mesh", mesh);
    const { solid } = mesh;
    if (solid) store.derive(scratch, EXPOSED);
    const [body, surface] = [writeBody(scratch, "mesh", mesh), writeBody(scratch, "mesh", mesh)];
    const pieceCount = countShells(scratch, store);
    scratch.kernels.startPartSearch(this.#search, body, surface, Number(solid), pieceCount, tolerance);
  }

  /** Appends the parts' hulls to `shapes`, the tight ones first. */
  run(store: MeshStore, maxParts: number, shapes: HullShape[]): void {
    const { kernels } = this.#scratch;
    const nextPart = (): Part | undefined => this.#parts.get(kernels.nextPartToCut(this.#search, maxParts) >>> 0);
    try {
      this.#addPart(store.triangleCount, false, (address) =>
        store.writeIndices(this.#scratch, kernels.startPart(address, UNCUT_CELL, store.triangleCount) >>> 0),
      );
      for (let part = nextPart(); part; part = nextPart()) this.#cut(part);
      const parts = [...this.#parts.values()].sort((a, b) => Number(b.isTight) - Number(a.isTight));
      for (const part of parts) shapes.push(this.#shapeOf(part));
    } finally {
      for (const part of this.#parts.values()) this.#freePart(part);
    }
  }

  /** Allocates a part, has `write` fill it, and hands it to the search unless it is empty. */
  #addPart(triangleCount: number, isCut: boolean, write: (address: number) => void): void {
    const { heap, kernels } = this.#scratch;
    const part = { address: heap.allocate(kernels.partBytes(triangleCount)), triangleCount, isCut, isTight: false };
    this.#parts.set(part.address, part);
    write(part.address);
    this.#withHull(part, (hull) => {
      if (hull.pointCount === 0) return this.#freePart(part);
      const hasSolidCore = Number(this.#hasSolidCore(hull));
      part.isTight = kernels.classifyPart(this.#search, part.address, hull.address, hasSolidCore) !== 0;
    });
  }

  #freePart({ address }: Part): void {
    this.#parts.delete(address);
    this.#scratch.heap.free(address);
  }

  #copyPoints(address: number, count: number): Float64Array {
    return this.#scratch.copyOut(Float64Array, address, 3 * count);
  }

  /** Builds a part's hull in scratch space, for the length of `job`. */
  #withHull<T>(part: Pick<Part, "address" | "triangleCount">, job: (hull: PartHull) => T): T {
    return call((scratch, kernels) => {
      let points = 0;
      let pointCount = part.triangleCount + SPARE_POINTS;
      for (let capacity = 0; pointCount > capacity; ) {
        capacity = pointCount;
        points = scratch.reserveSlots(3 * capacity);
        pointCount = kernels.gatherPartPoints(this.#search, part.address, points, capacity);
        if (pointCount > MAX_HULL_POINTS) throw tooLarge("a part of mesh", pointCount, MAX_HULL_POINTS, "vertices");
      }
      if (kernels.isOverBudget(this.#search)) {
        throw new CaromError("TOO_LARGE", "decomposing mesh takes too much work: raise tolerance, or lower maxParts");
      }
      const address = pointCount > 0 ? scratch.reserve(kernels.partHullBytes(pointCount) >>> 0) : 0;
      const vertexCount = pointCount > 0 ? kernels.buildPartHull(this.#search, address, points, pointCount) : 0;
      return job({ address, points, pointCount, vertexCount });
    });
  }

  /** Whether a shrunken copy of the hull (see `writeCore`) is inside the solid. It is quick at any tolerance. */
  #hasSolidCore({ address, points, pointCount, vertexCount }: PartHull): boolean {
    const scratch = this.#scratch;
    const vertices = scratch.reserveSlots(3 * vertexCount);
    const faces = scratch.reserve(6 * vertexCount * Uint32Array.BYTES_PER_ELEMENT);
    const faceCount = scratch.kernels.writeCore(this.#search, address, vertices, faces);
    if (faceCount === 0) return false;
    const indices = scratch.copyOut(Uint32Array, faces, 3 * faceCount);
    const core = new MeshShape({ positions: this.#copyPoints(vertices, vertexCount), indices });
    try {
      return !scratch.kernels.entersCore(this.#search, writeBody(scratch, "core", core, true), points, pointCount);
    } finally {
      core.dispose();
    }
  }

  #cut(part: Part): void {
    // The new parts' cells are in this record, so it lasts until the end of the decomposition.
    const cutSearch = this.#scratch.reserve(this.#scratch.kernels.cutSearchBytes());
    call((scratch, kernels) => {
      // This holds the sample of triangles on which cuts are tried, and then each new part until its size is known.
      const draft = scratch.reserve(kernels.partBytes(part.triangleCount));
      this.#withHull(part, (hull) => {
        const triangleCount = kernels.startCutSearch(cutSearch, this.#search, part.address, hull.address, draft);
        const sample = { address: draft, triangleCount };
        while (this.#withHull(sample, ({ address }) => kernels.continueCutSearch(cutSearch, address)));
      });
      for (const side of [0, 1]) {
        const count = kernels.writeCutSide(cutSearch, side, draft);
        this.#addPart(count, true, (address) => scratch.copy(address, draft, kernels.partBytes(count)));
      }
    });
    this.#freePart(part);
  }

  #shapeOf(part: Part): HullShape {
    return this.#withHull(part, ({ address, points, pointCount, vertexCount }) => {
      // Uncut points are the mesh's own, and have no rounding error to make up for.
      if (!part.isCut) return new HullShape({ positions: this.#copyPoints(points, pointCount) });
      // Up to 8 points for each vertex: a thin hull gets a small cube at each.
      const grown = this.#scratch.reserveSlots(3 * 8 * vertexCount);
      const count = this.#scratch.kernels.writeGrown(this.#search, address, grown);
      return new HullShape({ positions: this.#copyPoints(grown, count) });
    });
  }
}

/** A copy of a solid with triangles across its holes, so that hulls may lie against those. Any other mesh as it is. */
function withCaps(mesh: MeshShape): MeshShape {
  const caps = call((scratch) => copyCaps(scratch, meshStoreOf("mesh", mesh)));
  if (caps.length === 0) return mesh;
  const { positions, indices } = mesh.toMeshData();
  const joined = new Uint32Array(indices.length + caps.length);
  joined.set(indices);
  joined.set(caps, indices.length);
  return new MeshShape({ positions, indices: joined });
}

/**
 * Hulls that together cover the mesh and, if it is `solid`, its inside. None stands out by more than the length
 * `tolerance`, unless there are `maxParts` of them. The defaults are 2% of the diagonal of the mesh's bounds, and 64
 * for each connected piece of the mesh.
 * Disposing of the result disposes of its hulls.
 *
 * - The hulls have no radius, are in the mesh's frame, and are the same on every run. They are a snapshot.
 * - A closed convex mesh gives the hull of its own vertices, and an empty mesh an empty compound. A solid's holes are
 *   spanned first.
 * - Hulls of cut parts are grown by the rounding error of the cuts, so a flat one gains a thickness of about 1e-12 of
 *   the largest coordinate.
 * - `tolerance` must be finite and above 0, and counts as at least 2^-36 of the largest coordinate. A hull that stands
 *   out by over 75% of it may be cut all the same. So may one that takes too long to check, such as a flat sheet of
 *   many thousand triangles.
 * - The limit on work is 20 million steps, plus 256 for each triangle and a million for each further piece, but no
 *   more than 2 million plus 33,024 for each triangle. A million steps make about a hundred hulls.
 * @throws CaromError TOO_LARGE if it takes too much work.
 */
export function decompose(mesh: MeshShape, options?: { maxParts?: number; tolerance?: number }): CompoundShape {
  const { maxParts: wanted, tolerance } = checkOptions(options, "maxParts tolerance");
  const givenParts = checkCount("maxParts", wanted, 1, 0);
  const length = tolerance === undefined ? DEFAULT_TOLERANCE : checkPositive("tolerance", tolerance);
  const capped = withCaps(mesh);
  const hulls: HullShape[] = [];
  try {
    call((scratch) => {
      const pieceCount = Math.max(countShells(scratch, meshStoreOf("mesh", mesh)), 1);
      const maxParts = givenParts || Math.min(PARTS_PER_PIECE * pieceCount, MAX_PARTS);
      new Decomposer(scratch, capped, length).run(meshStoreOf("mesh", capped), maxParts, hulls);
    });
    return new Decomposition(hulls);
  } catch (error) {
    for (const hull of hulls) hull.dispose();
    throw error;
  } finally {
    if (capped !== mesh) capped.dispose();
  }
}
