// A convex polyhedron that can be clipped by planes, stored as a planar graph in which each vertex has three edges.
// A corner of more edges is several vertices at one place. A clip only asks on which side each vertex lies, and any
// answers give a closed surface, so rounding can cost a sliver but cannot break the topology.
// 1. Copy the vertices above the plane.
// 2. End each edge that leaves them at a new vertex on the plane.
// 3. Join each new vertex to the next one round a face.
import { Bounds } from "../math/bounds";
import { dot, nextMod3 } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { CuttingPlane } from "./cutting-plane";

@unmanaged
class Vertex extends Vec3 {
  // For each of the three half-edges that leave it, the half-edge that comes back.
  twin0: u32;
  twin1: u32;
  twin2: u32;
  /** Temporary: its number in a clipped copy, or a bit for each half-edge that `volume` has passed. */
  note: u32;
}

const VERTEX_BYTES: u32 = u32(offsetof<Vertex>());
const HEADER_BYTES: u32 = 8;
const REMOVED: u32 = u32.MAX_VALUE;

export function cellBytes(vertexCount: u32): u32 {
  return HEADER_BYTES + vertexCount * VERTEX_BYTES;
}

/** Half-edge k of vertex v has the number 4v + k. The vertices follow the record. */
@unmanaged
export class Cell {
  count: u32;

  /** @inline */
  vertex(index: u32): Vertex {
    return changetype<Vertex>(changetype<usize>(this) + cellBytes(index));
  }

  /** @inline */
  private twinAddress(edge: u32): usize {
    return changetype<usize>(this.vertex(edge >> 2)) + offsetof<Vertex>("twin0") + (edge & 3) * sizeof<u32>();
  }

  /** @inline */
  private twin(edge: u32): u32 {
    return load<u32>(this.twinAddress(edge));
  }

  /** Makes two half-edges each other's twins. */
  private join(edge: u32, twin: u32): void {
    store<u32>(this.twinAddress(edge), twin);
    store<u32>(this.twinAddress(twin), edge);
  }

  /** The next half-edge round a face. */
  private next(edge: u32): u32 {
    const twin = this.twin(edge);
    return (twin & ~3) | nextMod3(twin & 3);
  }

  /** Bit k of a vertex's number says on which side of axis k it is. */
  setBox(box: Bounds): void {
    this.count = 8;
    for (let index: u32 = 0; index < 8; index++) {
      // Neighbouring corners are mirror images, so every other one lists its axes backwards.
      const isMirrored = (popcnt(index) & 1) !== 0;
      for (let axis: u32 = 0; axis < 3; axis++) {
        this.vertex(index).setAt(axis, ((index >> axis) & 1 ? box.max : box.min).at(axis));
        const own = isMirrored ? 2 - axis : axis;
        this.join(4 * index + own, 4 * (index ^ (1 << axis)) + 2 - own);
      }
    }
  }

  /** Whether a vertex is above the plane by more than its tolerance. */
  reachesAbove(plane: CuttingPlane): bool {
    for (let index: u32 = 0; index < this.count; index++) {
      if (plane.height(this.vertex(index)) > plane.tolerance) return true;
    }
    return false;
  }

  /** Sets this to the part of `whole` above a plane. Each vertex brings at most three new ones. */
  setClipped(whole: Cell, plane: CuttingPlane): void {
    let kept: u32 = 0;
    for (let index: u32 = 0; index < whole.count; index++) {
      whole.vertex(index).note = plane.height(whole.vertex(index)) > 0 ? kept++ : REMOVED;
    }
    let count = kept;
    for (let index: u32 = 0; index < whole.count; index++) {
      const tail = whole.vertex(index);
      if (tail.note === REMOVED) continue;
      this.vertex(tail.note).copy(tail);
      for (let k: u32 = 0; k < 3; k++) {
        const twin = whole.twin(4 * index + k);
        const head = whole.vertex(twin >> 2);
        if (head.note === REMOVED) {
          plane.intersect(tail, head, this.vertex(count));
          this.join(4 * tail.note + k, 4 * count++);
        } else {
          this.join(4 * tail.note + k, 4 * head.note + (twin & 3));
        }
      }
    }
    for (let index = kept; index < count; index++) {
      let edge = this.next(4 * index);
      while (edge < 4 * kept) edge = this.next(edge);
      this.join(edge, 4 * index + 2);
    }
    this.count = count;
  }

  /** Sums the tetrahedra from the first vertex to a fan over each face. */
  volume(): f64 {
    const apex = this.vertex(0);
    let sum: f64 = 0;
    for (let index: u32 = 0; index < this.count; index++) this.vertex(index).note = 0;
    for (let first: u32 = 0; first < 4 * this.count; first++) {
      const a = this.vertex(first >> 2);
      if ((first & 3) === 3 || a.note & (1 << (first & 3))) continue;
      for (let edge = this.next(first); edge !== first; edge = this.next(edge)) {
        const b = this.vertex(edge >> 2);
        b.note |= 1 << (edge & 3);
        sum += tetrahedronDeterminant(a, b, this.vertex(this.twin(edge) >> 2), apex);
      }
    }
    return abs(sum) / 6;
  }
}

/** (b - a) × (c - a) · (d - a), which is six times a signed volume. */
function tetrahedronDeterminant(a: Vec3, b: Vec3, c: Vec3, d: Vec3): f64 {
  const ux = b.x - a.x;
  const uy = b.y - a.y;
  const uz = b.z - a.z;
  const vx = c.x - a.x;
  const vy = c.y - a.y;
  const vz = c.z - a.z;
  return dot(uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx, d.x - a.x, d.y - a.y, d.z - a.z);
}
