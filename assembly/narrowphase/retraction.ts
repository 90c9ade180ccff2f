// Moves a mesh just out of another that it touches or crosses. A mesh is a surface with two sides, so only such a move,
// the retraction, tells which side of each face the other mesh belongs on. It leaves a tiny gap, the "skin".
// 1. Find the contact patches of the triangles that meet (mesh/contact-patches.ts). Mostly the deepest gives the move.
// 2. Otherwise search for one (push-out.ts).
// 3. A mesh may be jammed, as a tilted peg is in its hole: every overlap is shallow, but no short move ends them all.
//    A long move would say nothing of its contacts, so the search stops short if the patches account for all overlaps.
// 4. Bodies beside the other one may continue its surface. If a short move clears those too, that is the retraction.

import { elementSetOf } from "../bvh/element-set";
import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { isMesh } from "../bvh/sources/mesh";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { Piece, takePiece } from "../convex/piece";
import { greater, lesser } from "../math/scalar";
import { Triangle, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { ContactPatches } from "../mesh/contact-patches";
import { visitNearPairs } from "../mesh/near-pairs";
import { Neighbours, noNeighbours } from "../mesh/neighbours";
import { Body, sizeOfBody } from "../shape/shape";
import { takeOverlaps } from "./overlaps";
import { findFreeMove } from "./push-out";
import { keepAboveNeighbours } from "./sunken";

// A mesh is jammed if it needs a move of over JAM_DEPTHS times its deepest patch, and over a fraction of the smaller
// mesh's size. Two crates sunk into each other with their sides nearly flush look just as a tight peg does, except that
// their faces meet from behind. So the fraction is larger then.
const JAM_DEPTHS: f64 = 8;
const JAM_FRACTION: f64 = 0.02;
const JAM_FRACTION_FROM_BEHIND: f64 = 1;

/** A gap that the f32 bounds can resolve, over the smaller mesh's size, and how many of those make a long move. */
const WIDE_SKIN: f64 = 1e-4;
const LONG_MOVE_SKINS: f64 = 1000;

/**
 * A mesh that is deeper in a neighbour than this fraction of its own size does not rest on it. There is no such limit
 * beside voxels or a height field, whose inside tells that it has sunk in.
 */
const SHALLOW_FRACTION: f64 = 0.25;

/** Tests whether each pair of triangles that cross is parted by the move of some patch. */
@unmanaged
class CrossingTest {
  a: MeshInstance;
  b: MeshInstance;
  patches: ContactPatches;
  skin: f64;
  gap: ConvexDistance;
  triangleA: Piece;
  triangleB: Piece;
  isComplete: bool;

  visitPair(elementA: u32, elementB: u32): bool {
    const corners = take<Triangle>();
    const a = this.a.loadPiece(elementA, this.patches.origin, corners, this.triangleA);
    const b = this.b.loadPiece(elementB, this.patches.origin, corners, this.triangleB);
    if (this.gap.measureSigned(a, b, 0) > -this.skin) return true;
    for (let i: u32 = 0; i < this.patches.count; i++) {
      const patch = this.patches.patch(i);
      a.pose.translation.setScaled(patch, patch.depth + this.skin);
      if (this.gap.measureSigned(a, b, 0) > -this.skin) return true;
    }
    this.isComplete = false;
    return false;
  }
}

function explainAllCrossings(patches: ContactPatches, a: MeshInstance, b: MeshInstance, skin: f64): bool {
  const test = take<CrossingTest>();
  test.a = a;
  test.b = b;
  test.patches = patches;
  test.skin = skin;
  test.gap = takeConvexDistance();
  test.triangleA = takePiece();
  test.triangleB = takePiece();
  test.isComplete = true;
  visitNearPairs<CrossingTest>(test, a, b, 0);
  return test.isComplete;
}

/**
 * Meshes that overlap without any patch are deep in each other, as two copies at one pose are. The f32 bounds cannot part
 * their triangles after a move as short as the skin, so each such trial measures most pairs. This searches with a wider
 * skin. It returns false if the move is too short for that to be negligible.
 */
function findLongMove(a: Body, b: Body, skin: f64, out: Vec3): bool {
  const wideSkin = greater(skin, WIDE_SKIN * lesser(sizeOfBody(a), sizeOfBody(b)));
  const overlaps = takeOverlaps(a, b, wideSkin, false);
  overlaps.find(vector(0, 0, 0), 0);
  return findFreeMove(overlaps, f64.MAX_VALUE, out) && out.length() > LONG_MOVE_SKINS * wideSkin;
}

/**
 * Writes a move of A that leaves a gap of at least a quarter of `skin`, which is zero if there is one already. Returns
 * false if A is jammed, and then `patches` has those of the triangles that meet.
 */
export function retract(a: Body, b: Body, skin: f64, patches: ContactPatches, out: Vec3): bool {
  const mark = scratchMark();
  const zero = vector(0, 0, 0);
  const overlaps = takeOverlaps(a, b, skin, false);
  let isFree: bool = !overlaps.find(out.copy(zero), 0);
  if (!isFree) {
    const meshA = takeMeshInstance(a);
    const meshB = takeMeshInstance(b);
    let depth: f64 = 0;
    patches.find(meshA, meshB, noNeighbours(), zero, skin);
    for (let i: u32 = 0; i < patches.count; i++) {
      const patch = patches.patch(i);
      if (patch.depth + skin <= depth) continue;
      depth = patch.depth + skin;
      out.setScaled(patch, depth);
    }
    isFree =
      depth > 0 ? !takeOverlaps(a, b, skin, false).find(out, 0) : patches.count === 0 && findLongMove(a, b, skin, out);
    if (!isFree) {
      const fraction = patches.hasPatchFromBehind ? JAM_FRACTION_FROM_BEHIND : JAM_FRACTION;
      const jamLength = greater(JAM_DEPTHS * depth, fraction * lesser(sizeOfBody(a), sizeOfBody(b)));
      const mayJam = depth > 0 && explainAllCrossings(patches, meshA, meshB, skin);
      isFree = findFreeMove(overlaps, mayJam ? jamLength : f64.MAX_VALUE, out);
    }
  }
  if (!isFree) out.copy(zero);
  rewind(mark);
  return isFree;
}

/** Step 4. `move` is A's retraction from B alone. Returns whether it has been replaced. */
export function retractFromNeighbours(a: Body, b: Body, neighbours: Neighbours, skin: f64, move: Vec3): bool {
  if (neighbours === noNeighbours()) return false;
  const mark = scratchMark();
  const overlaps = takeOverlaps(a, b, skin, false);
  const found = take<Vec3>();
  overlaps.neighbours = neighbours;
  const isNeeded = overlaps.find(move, 0) && overlaps.find(vector(0, 0, 0), 0);
  const limit = isMesh(elementSetOf(b)) ? SHALLOW_FRACTION * sizeOfBody(a) : f64.MAX_VALUE;
  const isFound = isNeeded && findFreeMove(overlaps, limit, found);
  if (isFound) keepAboveNeighbours(overlaps, move.copy(found));
  rewind(mark);
  return isFound;
}
