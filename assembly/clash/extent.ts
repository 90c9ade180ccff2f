// The AABB of what two children have in common. Its extreme point along an axis is on the surface of one and in the
// other, so it takes these points, and skips what the box holds already:
// 1. A convex child's support points, if the other child has them. Any other extreme is on that one's surface.
// 2. Against a convex child: the corners of the other's patches, clipped by supporting planes until they are in it.
// 3. Against a mesh: the corners that are in it, and the ends of the segments in which the two surfaces meet.
import { meshOf } from "../bvh/sources/mesh";
import { takePiece } from "../convex/piece";
import { Bounds } from "../math/bounds";
import { lesser } from "../math/scalar";
import { minus, plusScaled, Triangle, times, unitAxis, Vec3, vector } from "../math/vector";
import { KIND_HALF_SPACE } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { unitNormal } from "../predicates/orientation";
import { addPosedVertices } from "../queries/measure";
import { Body, sizeOfBody } from "../shape/shape";
import { DeepestPoint } from "./deepest-point";
import { MAX_CORNERS, Patch, takePatch } from "./patch";
import { takeSharedSegments } from "./section";
import { SignedDistance } from "./signed-distance";

/** The box may be too large by about this fraction of the depth, or of the smaller child's size if that is less. */
const SLACK: f64 = 1.0 / 256;
/** As a fraction of the size. A finer patch of a curved surface would count as flat, with no error to allow for. */
const FINEST_CHORD: f64 = 4e-7;
/** After this many clips of one patch, its corners are taken as they are, which errs towards a larger box. */
const MAX_CLIPS = 256;

/** Step 1. Without another child, it adds all of this one, which may then be a mesh too. */
export function addExtremes(box: Bounds, child: Body, other: SignedDistance | null): void {
  if (child.shape.isElementSet) {
    addPosedVertices(meshOf(child), child.pose, 0, meshOf(child).vertexCount, changetype<usize>(box));
  } else if (child.shape.kind !== KIND_HALF_SPACE) {
    const piece = takePiece().setSolid(child, vector(0, 0, 0));
    for (let side: u32 = 0; side < 6; side++) {
      const direction = times(unitAxis(side >> 1), side & 1 ? -1 : 1);
      const core = take<Vec3>();
      piece.support(direction.x, direction.y, direction.z, core);
      const point = plusScaled(core, direction, piece.radius);
      if (!other || other.contains(point)) box.include(point);
    }
  }
}

@unmanaged
export class ExtentQuery {
  box: Bounds;
  source: Body;
  target: SignedDistance;
  deepest: DeepestPoint;
  /** Whether the segments of step 3 are wanted. One of the two meshes' passes finds them all, but for those of caps. */
  wantsSegments: bool;

  /** Whether the box holds a point. */
  holds(point: Vec3): bool {
    const box = this.box;
    const isAbove = point.x >= box.minX && point.y >= box.minY && point.z >= box.minZ;
    return isAbove && point.x <= box.maxX && point.y <= box.maxY && point.z <= box.maxZ;
  }

  /** Step 3. */
  meetMesh(patch: Patch): void {
    let isHeld = true;
    for (let k: u32 = 0; k < 3; k++) {
      if (this.holds(patch.corner(k))) continue;
      if (this.target.contains(patch.corner(k))) this.box.include(patch.corner(k));
      else isHeld = false;
    }
    const triangle = patch.fanTriangle(0, take<Triangle>());
    const normal = take<Vec3>();
    if (isHeld || !this.wantsSegments || !unitNormal(triangle, normal)) return;
    const segments = takeSharedSegments(this.target.elements, triangle, normal, this.deepest.rounding);
    for (const mark = scratchMark(); segments.next(); rewind(mark)) {
      this.box.include(segments.pointAt(segments.low));
      this.box.include(segments.pointAt(segments.high));
    }
  }

  /** Step 2, which destroys the patch. Returns false if its `chordError` from the surface is too large. */
  clipToConvex(patch: Patch, chordError: f64): bool {
    const target = this.target;
    const rounding = this.deepest.rounding;
    const sourceSize = sizeOfBody(this.source);
    const size = lesser(sourceSize, sizeOfBody(target.body));
    // A plane from a corner at a distance d tilts by rounding / d. The root keeps that within the slack, over the size.
    const slack = SLACK * lesser(this.deepest.depth, size) + sqrt(rounding * size);
    const spare = takePatch();
    let clipsLeft = MAX_CLIPS;
    for (let k: u32 = 0, mark = scratchMark(); k < patch.count; rewind(mark)) {
      const corner = patch.corner(k++);
      const low = plusScaled(corner, vector(1, 1, 1), -chordError);
      const high = plusScaled(corner, vector(1, 1, 1), chordError);
      if (this.holds(low) && this.holds(high)) continue;
      if (target.measure(corner) <= chordError + slack || --clipsLeft < 0) {
        if (chordError > slack + FINEST_CHORD * sourceSize) return false;
        this.box.include(low);
        this.box.include(high);
        continue;
      }
      if (patch.count <= MAX_CORNERS - 2) {
        patch.clip(target.nearest, minus(corner, target.nearest).toUnit(), chordError + rounding, spare);
      } else {
        patch.splitOffHalf(spare);
        if (!this.clipToConvex(spare, chordError)) return false;
      }
      k = 0;
    }
    return true;
  }

  visit(patch: Patch, chordError: f64): bool {
    if (!this.target.body.shape.isElementSet) return this.clipToConvex(patch, chordError);
    this.meetMesh(patch);
    return true;
  }
}

export function takeExtentQuery(
  box: Bounds,
  source: Body,
  target: SignedDistance,
  deepest: DeepestPoint,
  wantsSegments: bool,
): ExtentQuery {
  const query = take<ExtentQuery>();
  query.box = box;
  query.source = source;
  query.target = target;
  query.deepest = deepest;
  query.wantsSegments = wantsSegments;
  return query;
}
