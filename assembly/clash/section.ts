// Where two triangles meet, in plain f64: each meets the other's plane in a segment, and both segments are on one line.
// Unlike the exact test, it takes a rim that is within rounding of a face to be on it.
import { greater, lesser } from "../math/scalar";
import { lerpPoint, minus, plusScaled, reversed, Triangle, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { ElementCursor } from "../mesh/element-cursor";
import { unitNormal } from "../predicates/orientation";

/** The segment in which a triangle meets a plane. */
@unmanaged
class Section {
  from: Vec3;
  to: Vec3;
  /** How far the triangle reaches above the plane, and below it. */
  above: f64;
  below: f64;

  /** Returns false if there is no segment, or the triangle is in the plane. A corner within `rounding` is in it. */
  set(triangle: Triangle, base: Vec3, normal: Vec3, rounding: f64): bool {
    const heights = take<Vec3>();
    this.above = this.below = 0;
    for (let k: u32 = 0; k < 3; k++) {
      const corner = triangle.corner(k);
      const height = normal.dotXyz(corner.x - base.x, corner.y - base.y, corner.z - base.z);
      heights.setAt(k, abs(height) > rounding ? height : 0);
      this.above = greater(this.above, height);
      this.below = greater(this.below, -height);
    }
    let count = 0;
    for (let k: u32 = 0, next: u32 = 1; k < 3; k++, next = (k + 1) % 3) {
      const tail = heights.at(k);
      const head = heights.at(next);
      if (tail !== 0 && (head === 0 || tail > 0 === head > 0)) continue;
      const end = count++ ? this.to : this.from;
      end.copy(
        tail === 0 ? triangle.corner(k) : lerpPoint(triangle.corner(k), triangle.corner(next), tail / (tail - head)),
      );
    }
    return count === 2;
  }

  /** The plane's normal, turned to the side on which the triangle has less. */
  towardsEnd(normal: Vec3): Vec3 {
    return this.above > this.below ? reversed(normal) : normal;
  }
}

function takeSection(): Section {
  const section = take<Section>();
  section.from = take<Vec3>();
  section.to = take<Vec3>();
  return section;
}

/** Iterates over the segments, longer than `rounding`, that a triangle shares with those of a mesh. */
@unmanaged
export class SharedSegments {
  cursor: ElementCursor;
  triangle: Triangle;
  normal: Vec3;
  rounding: f64;
  // What `next` found: the other triangle's unit normal, both sections, and the shared interval along the first.
  otherNormal: Vec3;
  own: Section;
  theirs: Section;
  along: Vec3;
  low: f64;
  high: f64;

  next(): bool {
    const own = this.own;
    const theirs = this.theirs;
    const rounding = this.rounding;
    const other = take<Triangle>();
    for (const mark = scratchMark(); this.cursor.next(); rewind(mark)) {
      this.cursor.instance.loadTriangle(this.cursor.element, other);
      if (!theirs.set(other, this.triangle.a, this.normal, rounding) || !unitNormal(other, this.otherNormal)) continue;
      if (!own.set(this.triangle, other.a, this.otherNormal, rounding)) continue;
      const along = this.along.setDifference(own.to, own.from);
      const length = along.length();
      along.normalize();
      const from = along.dot(minus(theirs.from, own.from));
      const to = along.dot(minus(theirs.to, own.from));
      this.low = greater(0, lesser(from, to));
      this.high = lesser(length, greater(from, to));
      if (this.high - this.low > rounding) return true;
    }
    return false;
  }

  pointAt(length: f64): Vec3 {
    return plusScaled(this.own.from, this.along, length);
  }
}

export function takeSharedSegments(
  mesh: ElementCursor,
  triangle: Triangle,
  normal: Vec3,
  rounding: f64,
): SharedSegments {
  const segments = take<SharedSegments>();
  segments.cursor = mesh.aroundTriangle(triangle);
  segments.triangle = triangle;
  segments.normal = normal;
  segments.rounding = rounding;
  segments.otherNormal = take<Vec3>();
  segments.own = takeSection();
  segments.theirs = takeSection();
  segments.along = take<Vec3>();
  return segments;
}
