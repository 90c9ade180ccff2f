// The hull of some points, as the queries read it. It may be a point, a segment or a flat polygon, which has two facets.
import { greater } from "../math/scalar";
import { Vec3, vectorAt } from "../math/vector";

/** Runs of u32, packed: run i is from `starts[i]` up to `starts[i + 1]` of `items`. */
@unmanaged
export class Runs {
  starts: usize;
  items: usize;

  /** The address of a run's first item. That of the next run is where it ends. @inline */
  start(index: u32): usize {
    return this.items + load<u32>(this.starts + index * sizeof<u32>()) * sizeof<u32>();
  }

  /** @inline */
  end(index: u32): usize {
    return this.start(index + 1);
  }
}

@unmanaged
export class Polytope {
  /** Packed xyz. Each is a true corner. */
  vertices: usize;
  vertexCount: u32;
  /** A point inside. */
  centre: Vec3;
  /** For each vertex, those that an edge of the exact hull joins it to. */
  neighbours: Runs;
  /** A facet is what a thing can rest on: neighbouring faces that are in one plane to about the rounding of f32. */
  facetCount: u32;
  /** Packed outward unit normals. */
  facetNormals: usize;
  /** For each facet, its rim's vertices, counter-clockwise from outside. */
  facetRims: Runs;
  /** For each vertex, the facets that it belongs to. */
  vertexFacets: Runs;

  vertex(index: u32): Vec3 {
    return vectorAt(this.vertices, index);
  }

  /** @inline */
  height(index: u32, x: f64, y: f64, z: f64): f64 {
    const vertex = this.vertex(index);
    return vertex.x * x + vertex.y * y + vertex.z * z;
  }

  /** The vertex that is furthest along a direction, to rounding. The walk there sets out from `start`. */
  supportVertex(x: f64, y: f64, z: f64, start: u32): u32 {
    let best = start;
    let highest = this.height(best, x, y, z);
    for (let index: u32 = 0; index < this.vertexCount; index++) {
      const height = this.height(index, x, y, z);
      best = select(index, best, height > highest);
      highest = greater(highest, height);
    }
    return best;
  }
}
