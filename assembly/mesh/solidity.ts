// What the rule "auto" has found out about a mesh. classify.ts fills this record, and parity.ts answers by it.
// A shell is a set of triangles that are connected through their vertices.

import { ElementSet } from "../bvh/element-set";
import { asMesh } from "../bvh/sources/mesh";
import { greater, lesser, ROUNDOFF, ROUNDOFF_F32 } from "../math/scalar";
import { maxAbsDiff } from "../math/vector";
import { U32Array } from "../memory/u32-array";

@unmanaged
export class Solidity {
  /** The widest crack that was closed, or 0 if the mesh needed no mending. */
  gap: f64;
  /** One of the SOLID codes. */
  kind: i32;
  shellCount: u32;
  /** If there are several shells: each triangle's, by id. */
  shells: U32Array;
  /** For SOLID_BY_COUNT with several shells: each one's `shellCode`. */
  shellCodes: U32Array;
  /** For SOLID_BY_WINDING: three vertex numbers for each of the triangles that span the holes. They face outward. */
  caps: U32Array;
  capCount: u32;
  /** Whether some edge has more than two triangles. */
  isBranched: bool;
  hasNestedShells: bool;
  /** Whether some shell is taken off the others, since it is nested or faces inward. Only then can a face be stray. */
  hasHollowShells: bool;
  /** Whether exposed.ts has found a face with the solid on neither side. */
  hasStrayFaces: bool;
}

export function solidityBytes(): usize {
  return offsetof<Solidity>();
}

/** @inline */
export function solidityOf(set: ElementSet): Solidity {
  return changetype<Solidity>(asMesh(set).solidity);
}

/**
 * `weight` is 0 for a shell that is not nested. For a nested one, it is what each crossing adds to the count that is
 * taken off the winding number (see shells.ts). The lowest bit is set if the shell faces into the solid.
 */
export function shellCode(weight: i32, isReversed: bool): i32 {
  return (weight << 1) | i32(isReversed);
}

/** The weight of a triangle's shell. @inline */
export function weightOf(solidity: Solidity, id: u32): i32 {
  return i32(solidity.shellCodes.at(solidity.shells.at(id))) >> 1;
}

export function isReversed(solidity: Solidity, id: u32): bool {
  return (solidity.shellCodes.at(solidity.shells.at(id)) & 1) !== 0;
}

/**
 * The distance within which two points of a mesh agree to rounding. Rounding moves each by up to √3 roundoffs of the
 * largest coordinate, so 4 cover both. Meshes in f64 too have mostly been through f32 about their own origin, which 16
 * of its roundoffs of the size cover. Over 2^-10 of the size is a feature, however coarse the coordinates are.
 */
export function roundingOf(mesh: ElementSet): f64 {
  const size = maxAbsDiff(mesh.max, mesh.min);
  const roundoff = mesh.isF64 ? 4 * ROUNDOFF : f64(ROUNDOFF_F32);
  const ofPlace = 4 * roundoff * greater(mesh.min.maxAbs(), mesh.max.maxAbs());
  return lesser(16 * f64(ROUNDOFF_F32) * size + ofPlace, size / 1024);
}
