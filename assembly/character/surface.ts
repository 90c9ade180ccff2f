// What the character touches: one point of the level with its normal, and lists of those. The level is all that the
// character collides with.
import { minus, Vec3, vectorAt } from "../math/vector";
import { MAX_SURFACES, SURFACE_SLOTS } from "../memory/results";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";

export const SURFACE_BYTES: u32 = SURFACE_SLOTS * 8;
/** Normals with a higher cosine than this are the same face's. */
const COS_SAME_FACE: f64 = 1 - 1e-6;
/** An edge within the margin, under a surface at the skin, has a normal whose cosine to that one's is over 1 / 1.02. */
const COS_SEAM: f64 = 0.97;

/** As a Vec3, it is the unit normal that pushes the character away. The fields are the SURFACE slots of results.ts. */
@unmanaged
export class Surface extends Vec3 {
  pointX: f64;
  pointY: f64;
  pointZ: f64;
  /** From the character, and negative for an overlap. */
  gap: f64;
  triangle: f64;
  part: f64;
  body: f64;
  /** The part of the character. */
  ownPart: f64;

  /** On the level. */
  get point(): Vec3 {
    return vectorAt(changetype<usize>(this), 1);
  }

  /** @noinline */
  assign(from: Surface): Surface {
    for (let at: usize = 0; at < SURFACE_BYTES; at += 8) {
      store<f64>(changetype<usize>(this) + at, load<f64>(changetype<usize>(from) + at));
    }
    return this;
  }

  /** Whether a contact that is no nearer adds nothing: it is on the same face of this body, or on a seam of the face. */
  hides(other: Surface, slack: f64): bool {
    const isSameBody = other.body === this.body;
    const isSamePiece = other.triangle === this.triangle && other.part === this.part && other.ownPart === this.ownPart;
    if (isSameBody && isSamePiece) return true;
    const mark = scratchMark();
    const cosine = this.dot(other);
    const isCoplanar = cosine > COS_SEAM && abs(this.dot(minus(other.point, this.point))) <= slack;
    rewind(mark);
    return isCoplanar && (isSameBody || cosine < COS_SAME_FACE);
  }
}

/** Holds up to MAX_SURFACES. */
@unmanaged
export class SurfaceList {
  items: usize;
  count: u32;

  at(index: u32): Surface {
    return changetype<Surface>(this.items + index * SURFACE_BYTES);
  }

  append(surface: Surface): void {
    if (this.count < u32(MAX_SURFACES)) this.at(this.count++).assign(surface);
  }

  /** Appends a hit, unless it is on the same face of the same body as an earlier one. @noinline */
  appendNew(hit: Surface, slack: f64): void {
    for (let i: u32 = 0; i < this.count; i++) {
      const earlier = this.at(i);
      if (earlier.body === hit.body && earlier.dot(hit) > COS_SAME_FACE && earlier.hides(hit, slack)) return;
    }
    this.append(hit);
  }

  /** Keeps the nearest first, and none that a nearer one hides. A full list drops its furthest. */
  insert(surface: Surface, slack: f64): void {
    let index: u32 = 0;
    for (; index < this.count && this.at(index).gap <= surface.gap; index++) {
      if (this.at(index).hides(surface, slack)) return;
    }
    let kept = index;
    for (let i = index; i < this.count; i++) if (!surface.hides(this.at(i), slack)) this.at(kept++).assign(this.at(i));
    this.count = min<u32>(kept + 1, MAX_SURFACES);
    for (let i = this.count - 1; i > index; i--) this.at(i).assign(this.at(i - 1));
    if (index < this.count) this.at(index).assign(surface);
  }
}

/** A list on `items`, or with 0 on the scratch stack. */
export function takeSurfaceList(items: usize): SurfaceList {
  const list = take<SurfaceList>();
  list.items = items ? items : takeBytes(MAX_SURFACES * SURFACE_BYTES);
  list.count = 0;
  return list;
}
