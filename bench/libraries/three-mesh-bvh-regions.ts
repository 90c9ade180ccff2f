// A lasso and a section by three-mesh-bvh's `shapecast`, after its examples "selection" and "clippedEdges", but with
// flat arrays. The lasso takes the whole mesh to be in view. The section's segments are neither joined nor sorted.
import { type Box3, Line3, type Matrix4, Plane, Vector3 } from "three";
import { CONTAINED, INTERSECTED, type MeshBVH, NOT_INTERSECTED } from "three-mesh-bvh";

const [a, b, c] = [0, 1, 2].map(() => new Vector3());

/** The triangles, by their places in the BVH's own indices, that have a point in a polygon on the screen. */
export function selectByLasso(bvh: MeshBVH, viewProjection: Matrix4, polygon: number[]): number[] {
  const ring = Float64Array.from([...polygon, polygon[0], polygon[1]]);
  // For each depth, the edges that a ray along +x from the box can cross.
  const lists = [Array.from({ length: polygon.length / 2 }, (_, i) => 2 * i)];
  const found: number[] = [];
  const sideOf = (e: number, x: number, y: number): number =>
    (ring[e + 2] - ring[e]) * (y - ring[e + 1]) - (ring[e + 3] - ring[e + 1]) * (x - ring[e]);
  function encloses(edges: number[], { x, y }: Vector3): boolean {
    let isOdd = false;
    for (const e of edges) {
      const rises = ring[e + 3] > y;
      if (ring[e + 1] > y !== rises && sideOf(e, x, y) > 0 === rises) isOdd = !isOdd;
    }
    return isOdd;
  }
  function crosses(e: number, p: Vector3, q: Vector3): boolean {
    if (sideOf(e, p.x, p.y) * sideOf(e, q.x, q.y) > 0) return false;
    const first = (q.x - p.x) * (ring[e + 1] - p.y) - (q.y - p.y) * (ring[e] - p.x);
    return first * ((q.x - p.x) * (ring[e + 3] - p.y) - (q.y - p.y) * (ring[e + 2] - p.x)) <= 0;
  }
  function intersectsBounds({ min, max }: Box3, _isLeaf: boolean, _score: number | undefined, depth: number) {
    let left = Infinity;
    let right = -Infinity;
    let bottom = Infinity;
    let top = -Infinity;
    for (let k = 0; k < 8; k++) {
      a.set(k & 1 ? max.x : min.x, k & 2 ? max.y : min.y, k & 4 ? max.z : min.z).applyMatrix4(viewProjection);
      left = Math.min(left, a.x);
      right = Math.max(right, a.x);
      bottom = Math.min(bottom, a.y);
      top = Math.max(top, a.y);
    }
    const kept: number[] = [];
    let isNear = false;
    for (const e of lists[depth - 1]) {
      if (Math.min(ring[e + 1], ring[e + 3]) > top || Math.max(ring[e + 1], ring[e + 3]) < bottom) continue;
      if (Math.max(ring[e], ring[e + 2]) < left) continue;
      kept.push(e);
      isNear ||= Math.min(ring[e], ring[e + 2]) <= right;
    }
    lists[depth] = kept;
    return isNear ? INTERSECTED : encloses(kept, a) ? CONTAINED : NOT_INTERSECTED;
  }
  bvh.shapecast({
    intersectsBounds,
    intersectsTriangle(triangle, index, isContained, depth) {
      if (isContained) return void found.push(index);
      const edges = lists[depth];
      a.copy(triangle.a).applyMatrix4(viewProjection);
      b.copy(triangle.b).applyMatrix4(viewProjection);
      c.copy(triangle.c).applyMatrix4(viewProjection);
      if (encloses(edges, a) || edges.some((e) => crosses(e, a, b) || crosses(e, b, c) || crosses(e, c, a)))
        found.push(index);
    },
  });
  return found;
}

const plane = new Plane();
const line = new Line3();

/** Writes the ends of the segments to `out`, and returns how many numbers that took. */
export function cutByPlane(bvh: MeshBVH, [x, y, z, d]: number[], out: Float64Array): number {
  let at = 0;
  function addCrossing(from: Vector3, to: Vector3): void {
    if (!plane.intersectLine(line.set(from, to), a)) return;
    a.toArray(out, at);
    at += 3;
  }
  plane.setComponents(x, y, z, -d);
  bvh.shapecast({
    intersectsBounds: (box) => plane.intersectsBox(box),
    intersectsTriangle(triangle) {
      const start = at;
      addCrossing(triangle.a, triangle.b);
      addCrossing(triangle.b, triangle.c);
      addCrossing(triangle.c, triangle.a);
      if (at !== start + 6) at = start;
    },
  });
  return at;
}
