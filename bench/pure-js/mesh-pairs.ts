// Mesh against mesh: both BVHs are traversed together, and two AABBs are culled by SAT on their six face axes.
// It mirrors assembly/bvh/pair-traversal.ts.
import * as layout from "./bvh.js";
import { aabbsOverlap, boundRecord, RECORD_LENGTH, trianglesIntersect } from "./triangle-triangle.js";

// Local copies, which V8 folds into the code.
const { LEAF_SIZE, LINK_WORD, leafEnd, leafStart, MAX_DEPTH, NODE_WORDS, SLOT_WORDS, WIDTH } = layout;
type Bvh = layout.Bvh;

/** AABBs grow by this fraction of the coordinates' size, to cover rounding and a matrix that is not quite rigid. */
const AABB_MARGIN = 1e-12;

// A transform is rigid. It holds the rotation row by row, its absolute values, the translation, and the AABBs' margin.
const ABSOLUTE = 9;
const TRANSLATION = 18;
const MARGIN = 21;
const intoA = new Float64Array(MARGIN + 1);
const intoB = new Float64Array(MARGIN + 1);

/** Pairs of slots whose AABBs may overlap: A's, then B's. */
const stack = new Int32Array(2 * WIDTH * (WIDTH + 2 * MAX_DEPTH));
/** The triangles of A's leaf and then of B's, in A's frame. */
const records = new Float64Array(2 * LEAF_SIZE * RECORD_LENGTH);
const RECORDS_B = LEAF_SIZE * RECORD_LENGTH;
/** Whether the child whose centre is nearest goes on top, which ends a search for one hit soonest. */
let isOrdered = false;
let found = new Int32Array(1024);

function largestCoordinate({ boxes }: Bvh): number {
  let largest = 0;
  for (let slot = 0; slot < NODE_WORDS; slot += SLOT_WORDS) {
    for (let word = 0; word < 6; word++) largest = Math.max(largest, Math.abs(boxes[slot + word]));
  }
  return largest;
}

function setTransforms(a: Bvh, b: Bvh, matrix: ArrayLike<number>): void {
  for (let row = 0; row < 3; row++) {
    let back = 0;
    for (let column = 0; column < 3; column++) {
      const value = matrix[4 * column + row];
      intoA[3 * row + column] = intoB[3 * column + row] = value;
      intoA[ABSOLUTE + 3 * row + column] = intoB[ABSOLUTE + 3 * column + row] = Math.abs(value);
      back -= matrix[4 * row + column] * matrix[12 + column];
    }
    intoA[TRANSLATION + row] = matrix[12 + row];
    intoB[TRANSLATION + row] = back;
  }
  intoA[MARGIN] = intoB[MARGIN] = AABB_MARGIN * (largestCoordinate(a) + largestCoordinate(b));
}

/**
 * Pairs `slot` with each child of `node` that its AABB may overlap, once `transform` has moved it into the node's BVH.
 * `side` is 0 if that BVH is A and 1 if it is B. Returns the new top. Centres and half sizes are both doubled.
 */
function pushOverlappingChildren(
  { boxes, links }: Bvh,
  node: number,
  side: number,
  others: Float32Array,
  slot: number,
  transform: Float64Array,
  top: number,
): number {
  const x = others[slot] + others[slot + 3];
  const y = others[slot + 1] + others[slot + 4];
  const z = others[slot + 2] + others[slot + 5];
  const sizeX = others[slot + 3] - others[slot] + transform[MARGIN];
  const sizeY = others[slot + 4] - others[slot + 1] + transform[MARGIN];
  const sizeZ = others[slot + 5] - others[slot + 2] + transform[MARGIN];
  const centreX = transform[0] * x + transform[1] * y + transform[2] * z + 2 * transform[TRANSLATION];
  const centreY = transform[3] * x + transform[4] * y + transform[5] * z + 2 * transform[TRANSLATION + 1];
  const centreZ = transform[6] * x + transform[7] * y + transform[8] * z + 2 * transform[TRANSLATION + 2];
  const extentX = transform[ABSOLUTE] * sizeX + transform[ABSOLUTE + 1] * sizeY + transform[ABSOLUTE + 2] * sizeZ;
  const extentY = transform[ABSOLUTE + 3] * sizeX + transform[ABSOLUTE + 4] * sizeY + transform[ABSOLUTE + 5] * sizeZ;
  const extentZ = transform[ABSOLUTE + 6] * sizeX + transform[ABSOLUTE + 7] * sizeY + transform[ABSOLUTE + 8] * sizeZ;

  let next = top;
  let nearest = top;
  let least = Infinity;
  for (let child = node; child < node + NODE_WORDS && links[child + LINK_WORD] !== 0; child += SLOT_WORDS) {
    const dx = centreX - boxes[child] - boxes[child + 3];
    const dy = centreY - boxes[child + 1] - boxes[child + 4];
    const dz = centreZ - boxes[child + 2] - boxes[child + 5];
    const wx = boxes[child + 3] - boxes[child];
    const wy = boxes[child + 4] - boxes[child + 1];
    const wz = boxes[child + 5] - boxes[child + 2];
    // One unpredictable branch for three axes.
    if (+(Math.abs(dx) > wx + extentX) | +(Math.abs(dy) > wy + extentY) | +(Math.abs(dz) > wz + extentZ)) continue;
    const alongX = transform[0] * dx + transform[3] * dy + transform[6] * dz;
    const alongY = transform[1] * dx + transform[4] * dy + transform[7] * dz;
    const alongZ = transform[2] * dx + transform[5] * dy + transform[8] * dz;
    const spanX = sizeX + transform[ABSOLUTE] * wx + transform[ABSOLUTE + 3] * wy + transform[ABSOLUTE + 6] * wz;
    const spanY = sizeY + transform[ABSOLUTE + 1] * wx + transform[ABSOLUTE + 4] * wy + transform[ABSOLUTE + 7] * wz;
    const spanZ = sizeZ + transform[ABSOLUTE + 2] * wx + transform[ABSOLUTE + 5] * wy + transform[ABSOLUTE + 8] * wz;
    stack[next + side] = child;
    stack[next + 1 - side] = slot;
    const overlaps = +(Math.abs(alongX) <= spanX) & +(Math.abs(alongY) <= spanY) & +(Math.abs(alongZ) <= spanZ);
    if (isOrdered && overlaps && dx * dx + dy * dy + dz * dz < least) {
      least = dx * dx + dy * dy + dz * dz;
      nearest = next;
    }
    next += 2 * overlaps;
  }
  if (isOrdered && next > top) {
    const child = stack[nearest + side];
    stack[nearest + side] = stack[next - 2 + side];
    stack[next - 2 + side] = child;
  }
  return next;
}

/** Writes a leaf's records from `first` on. B's are moved into A's frame. */
function loadLeaf({ positions, corners }: Bvh, link: number, first: number): void {
  for (let triangle = leafStart(link), end = leafEnd(link), record = first; triangle < end; triangle++) {
    for (let k = 0, at = record; k < 3; k++, at += 3) {
      const vertex = corners[3 * triangle + k];
      const x = positions[vertex];
      const y = positions[vertex + 1];
      const z = positions[vertex + 2];
      if (first === RECORDS_B) {
        records[at] = intoA[0] * x + intoA[1] * y + intoA[2] * z + intoA[TRANSLATION];
        records[at + 1] = intoA[3] * x + intoA[4] * y + intoA[5] * z + intoA[TRANSLATION + 1];
        records[at + 2] = intoA[6] * x + intoA[7] * y + intoA[8] * z + intoA[TRANSLATION + 2];
      } else {
        records[at] = x;
        records[at + 1] = y;
        records[at + 2] = z;
      }
    }
    boundRecord(records, record);
    record += RECORD_LENGTH;
  }
}

/** Appends the loaded leaves' intersecting pairs to the `count` in `found`, and returns the new count. */
function intersectLeaves(a: Bvh, linkA: number, b: Bvh, linkB: number, count: number): number {
  if (2 * (count + LEAF_SIZE * LEAF_SIZE) > found.length) {
    const larger = new Int32Array(2 * found.length);
    larger.set(found);
    found = larger;
  }
  const endA = leafEnd(linkA);
  const endB = leafEnd(linkB);
  let total = count;
  for (let i = leafStart(linkA), recordA = 0; i < endA; i++, recordA += RECORD_LENGTH) {
    for (let j = leafStart(linkB), recordB = RECORDS_B; j < endB; j++, recordB += RECORD_LENGTH) {
      if (!aabbsOverlap(records, recordA, recordB) || !trianglesIntersect(records, recordA, recordB)) continue;
      found[2 * total] = a.ids[i];
      found[2 * total + 1] = b.ids[j];
      total++;
    }
  }
  return total;
}

const extentSum = (boxes: Float32Array, slot: number): number =>
  boxes[slot + 3] - boxes[slot] + (boxes[slot + 4] - boxes[slot + 1]) + (boxes[slot + 5] - boxes[slot + 2]);

/** Fills `found`, and returns the number of pairs. */
function findPairs(a: Bvh, b: Bvh, matrix: ArrayLike<number>, stopAtFirst: boolean): number {
  setTransforms(a, b, matrix);
  isOrdered = stopAtFirst;
  let top = 0;
  for (let slot = 0; slot < NODE_WORDS && b.links[slot + LINK_WORD] !== 0; slot += SLOT_WORDS) {
    top = pushOverlappingChildren(a, 0, 0, b.boxes, slot, intoA, top);
  }
  let count = 0;
  // A leaf is usually paired with several others in a row, and is loaded once for them all.
  let loadedA = 0;
  let loadedB = 0;
  while (top > 0) {
    top -= 2;
    const slotA = stack[top];
    const slotB = stack[top + 1];
    const linkA = a.links[slotA + LINK_WORD];
    const linkB = b.links[slotB + LINK_WORD];
    if (linkA < 0 && linkB < 0) {
      if (linkA !== loadedA) loadLeaf(a, linkA, 0);
      if (linkB !== loadedB) loadLeaf(b, linkB, RECORDS_B);
      loadedA = linkA;
      loadedB = linkB;
      count = intersectLeaves(a, linkA, b, linkB, count);
      if (stopAtFirst && count > 0) break;
    } else if (linkB < 0 || (linkA > 0 && extentSum(a.boxes, slotA) > extentSum(b.boxes, slotB))) {
      top = pushOverlappingChildren(a, linkA, 0, b.boxes, slotB, intoA, top);
    } else {
      top = pushOverlappingChildren(b, linkB, 1, a.boxes, slotA, intoB, top);
    }
  }
  return count;
}

/** Whether A intersects B, when B is placed by a rigid, column-major matrix. Exact. */
export function intersects(a: Bvh, b: Bvh, matrix: ArrayLike<number>): boolean {
  return findPairs(a, b, matrix, true) > 0;
}

/** The same meshes' intersecting triangles, A's and then B's for each pair, in no particular order. */
export function intersections(a: Bvh, b: Bvh, matrix: ArrayLike<number>): Int32Array {
  const count = findPairs(a, b, matrix, false);
  return found.slice(0, 2 * count);
}
