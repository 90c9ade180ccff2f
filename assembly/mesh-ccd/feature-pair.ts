// A candidate pair for cloth CCD, as feature-pairs.ts hands it to a query: a vertex and a face, or two edges, with
// their vertex numbers and the exact straight paths of those vertices over the step.

import { SweptInstance } from "../bvh/swept-aabb";
import { MovingFeatures, takeMovingFeatures } from "../ccd/features";
import { Vec3 } from "../math/vector";
import { pairKey } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";

/** Within one mesh, the edge with the lower vertex numbers comes first. */
@unmanaged
export class FeaturePair {
  /** The vertex and the face's corners, or the ends of both edges, each with its lower number first. */
  vertices: v128;
  features: MovingFeatures;
  a: SweptInstance;
  b: SweptInstance;
  firstIsB: bool;
  /** For each feature, 4 × the id of the triangle that owns it + the corner at which it starts. */
  firstOwner: u32;
  secondOwner: u32;

  vertex(index: u32): u32 {
    return load<u32>(changetype<usize>(this) + index * sizeof<u32>());
  }

  /** The mesh that has one of the four vertices. */
  meshOf(index: u32): SweptInstance {
    return select(this.b, this.a, index <= u32(this.features.edgeEdge) === this.firstIsB);
  }

  /** Whether the first feature is mesh B's. Within one mesh, the owning triangle with the lower id counts as A's. */
  get isSwapped(): bool {
    return this.a === this.b ? this.firstOwner > this.secondOwner : this.firstIsB;
  }

  /** The ids of the triangles that own the features: A's, then B's. */
  get key(): u64 {
    const first = this.firstOwner / 4;
    const second = this.secondOwner / 4;
    return this.isSwapped ? pairKey(second, first) : pairKey(first, second);
  }

  /** Breaks ties among two triangles' feature pairs: 0 to 8 for edges, 9 to 11 for A's vertices, 12 to 14 for B's. */
  get rank(): u32 {
    const first = this.firstOwner % 4;
    const second = this.secondOwner % 4;
    if (!this.features.edgeEdge) return (this.isSwapped ? 12 : 9) + first;
    return this.isSwapped ? second + 3 * first : first + 3 * second;
  }

  /** Gives `features` the paths of `vertices`. */
  loadPaths(): void {
    const mark = scratchMark();
    const start = take<Vec3>();
    const end = take<Vec3>();
    for (let k: u32 = 0; k < 4; k++) {
      const mesh = this.meshOf(k);
      mesh.start.loadVertex(this.vertex(k), start);
      mesh.end.loadVertex(this.vertex(k), end);
      this.features.path(k).set(start, end);
    }
    rewind(mark);
  }
}

export function takeFeaturePair(a: SweptInstance, b: SweptInstance): FeaturePair {
  const pair = take<FeaturePair>();
  pair.features = takeMovingFeatures(false);
  pair.a = a;
  pair.b = b;
  return pair;
}
