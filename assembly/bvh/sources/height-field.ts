// Height fields as a source of elements: the record, its BVH, its edits, and what elements.ts calls for one.
//
// Sample (c, r) lies at (c × cellX, its height, r × cellZ). Cell n has the triangles 2n and 2n + 1, and a leaf is two
// cells side by side along x. Leaves are not stored, since a leaf's offset says which cells it has:
//
//   offset = LEAF_STEP × (2 × its first cell + 1 if the other is a hole or beyond the grid)
//
// The BVH is a quadtree, stored level by level from the top. So a node's place follows from its cells, and an edit
// refits a rectangle of each level. A node links only to the children that have triangles, and past a child that has
// just one, so traversals know nothing of holes. One block holds it all:
//
//   | nodes | how many cells of each column, and then of each row, are no holes | heights | a byte a cell: 1 for a hole |

import { lowHalves, mul2, roundToLanes, sub2, zipLow4 } from "../../math/lanes";
import { greater, lesser } from "../../math/scalar";
import { Triangle, Vec3 } from "../../math/vector";
import { HEIGHT_FIELD_BYTES, KIND_ELEMENT_SET } from "../../memory/records";
import { U32Array } from "../../memory/u32-array";
import { Shape } from "../../shape/shape";
import { CORNER_A, CORNER_B, CORNER_C, ElementSet, PACKET_BYTES, SOURCE_HEIGHT_FIELD } from "../element-set";
import { EMPTY, LEAF_STEP, laneOf, leafLink, WIDTH } from "../link";
import { LANE_BYTES, LINKS, NODE_BYTES, ROW_BYTES, setAabb, setAabbAround, setAabbWithSlack } from "../node";

// A node's unused row has the least and the greatest height under it, in f64, which keeps the bounds exact.
const LOWEST: u32 = LINKS + ROW_BYTES;
const HIGHEST: u32 = LOWEST + 8;
/** A frame is kept until it is this many times too large, so that few edits have to refit the whole BVH. */
const MAX_FRAME_EXCESS: f64 = 64;
const BAND_ROWS: u32 = 8;

@unmanaged
export class HeightField extends ElementSet {
  cellX: f64;
  cellZ: f64;
  /** The numbers of cells along x and along z. There is one more sample than these. */
  across: u32;
  down: u32;
  /** 4 for f32, or 8. Either way the corners are f64 values, and count as such. */
  heightBytes: u32;
  counts: U32Array;
  heights: usize;
  holes: usize;

  /** The address of a sample's height. @inline */
  sample(column: u32, row: u32): usize {
    return this.heights + (row * (this.across + 1) + column) * this.heightBytes;
  }

  /** @inline */
  heightAt(column: u32, row: u32): f64 {
    const at = this.sample(column, row);
    return this.heightBytes === 8 ? load<f64>(at) : f64(load<f32>(at));
  }

  /** False for a hole, and beyond the grid. */
  hasCell(column: u32, row: u32): bool {
    return column < this.across && row < this.down && !load<u8>(this.holes + row * this.across + column);
  }

  /** @noinline */
  loadSample(column: u32, row: u32, out: Vec3): void {
    out.set(f64(column) * this.cellX, this.heightAt(column, row), f64(row) * this.cellZ);
  }

  /** Adds 1 or -1 to the counts for a cell that has come or gone. @noinline */
  countCell(column: u32, row: u32, change: u32): void {
    this.counts.set(column, this.counts.at(column) + change);
    this.counts.set(this.across + row, this.counts.at(this.across + row) + change);
    this.elementCount += 2 * change;
  }
}

/** @inline */
export function isHeightField(shape: Shape): bool {
  return shape.isElementSet && changetype<ElementSet>(shape).source === SOURCE_HEIGHT_FIELD;
}

/** @inline */
export function asHeightField(shape: Shape): HeightField {
  assert(isHeightField(shape), "the shape is no height field");
  return changetype<HeightField>(shape);
}

/** The first cell of a link's leaf, or of an element's. @inline */
function firstCell(link: u32): u32 {
  return link / (2 * LEAF_STEP);
}

/** @inline */
function hasOneCell(link: u32): bool {
  return (link & LEAF_STEP) !== 0;
}

/** No `@notForMeshes`: the optimiser may call a pure function before the test of the source. @inline */
export function triangleId(element: u32): u32 {
  return 2 * firstCell(element) + (hasOneCell(element) ? min<u32>(laneOf(element), 1) : laneOf(element));
}

/** @notForMeshes */
export function loadTriangle(field: HeightField, id: u32, out: Triangle): void {
  const row = id / 2 / field.across;
  const column = id / 2 - row * field.across;
  field.loadSample(column + (id & 1), row, out.a);
  field.loadSample(column, row + 1, out.b);
  field.loadSample(column + 1, row + (id & 1), out.c);
}

/** Four heights from an address on, in the BVH's frame. Each is rounded to f32 only once. @inline */
function heightsInFrame(field: HeightField, at: usize): v128 {
  const isWide = field.heightBytes === 8;
  const first = isWide ? v128.load(at) : f64x2.promote_low_f32x4(v128.load64_zero(at));
  const second = isWide ? v128.load(at, 16) : f64x2.promote_low_f32x4(v128.load64_zero(at, 8));
  const origin = f64x2.splat(field.originY);
  const scale = f64x2.splat(field.scale);
  return lowHalves(
    f32x4.demote_f64x2_zero(mul2(sub2(first, origin), scale)),
    f32x4.demote_f64x2_zero(mul2(sub2(second, origin), scale)),
  );
}

/** The frame's origin is 0 on x and z. @notForMeshes */
export function gather(field: HeightField, link: u32, packet: usize): void {
  const row = firstCell(link) / field.across;
  const column = firstCell(link) - row * field.across;
  const stepX = field.cellX * field.scale;
  const stepZ = field.cellZ * field.scale;
  const x = roundToLanes(f64(column) * stepX, f64(column + 1) * stepX, f64(column + 2) * stepX);
  const nearZ = f32x4.splat(f32(f64(row) * stepZ));
  const farZ = f32x4.splat(f32(f64(row + 1) * stepZ));
  const near = heightsInFrame(field, field.sample(column, row));
  const far = heightsInFrame(field, field.sample(column, row + 1));
  v128.store(packet, v128.shuffle<f32>(x, x, 0, 1, 1, 2), CORNER_A);
  v128.store(packet, v128.shuffle<f32>(near, near, 0, 1, 1, 2), CORNER_A + ROW_BYTES);
  v128.store(packet, nearZ, CORNER_A + 2 * ROW_BYTES);
  v128.store(packet, zipLow4(x, x), CORNER_B);
  v128.store(packet, zipLow4(far, far), CORNER_B + ROW_BYTES);
  v128.store(packet, farZ, CORNER_B + 2 * ROW_BYTES);
  v128.store(packet, v128.shuffle<f32>(x, x, 1, 1, 2, 2), CORNER_C);
  v128.store(packet, v128.shuffle<f32>(near, far, 1, 5, 2, 6), CORNER_C + ROW_BYTES);
  v128.store(packet, zipLow4(nearZ, farZ), CORNER_C + 2 * ROW_BYTES);
  for (let at = packet; hasOneCell(link) && at < packet + PACKET_BYTES; at += ROW_BYTES)
    v128.store(at, v128.shuffle<f32>(v128.load(at), v128.load(at), 0, 1, 1, 1));
}

function includeHeights(node: usize, lowest: f64, highest: f64): void {
  store<f64>(node, lesser(load<f64>(node, LOWEST), lowest), LOWEST);
  store<f64>(node, greater(load<f64>(node, HIGHEST), highest), HIGHEST);
}

/** Fits a slot of a node to the leaf for the cells from an even column on. Returns its link, or EMPTY for two holes. */
function fitLeafSlot(field: HeightField, column: u32, row: u32, node: usize, slot: usize): u32 {
  const first = column + u32(!field.hasCell(column, row));
  const end = column + 1 + u32(field.hasCell(column + 1, row));
  if (first === end) return EMPTY;
  let lowest: f64 = Infinity;
  let highest: f64 = -Infinity;
  for (let at = first; at <= end; at++) {
    const near = field.heightAt(at, row);
    const far = field.heightAt(at, row + 1);
    lowest = lesser(lowest, lesser(near, far));
    highest = greater(highest, greater(near, far));
  }
  includeHeights(node, lowest, highest);
  const scale = field.scale;
  const stepX = field.cellX * scale;
  const stepZ = field.cellZ * scale;
  setAabbWithSlack(
    slot,
    roundToLanes(f64(first) * stepX, (lowest - field.originY) * scale, f64(row) * stepZ),
    roundToLanes(f64(end) * stepX, (highest - field.originY) * scale, f64(row + 1) * stepZ),
  );
  return leafLink((2 * (row * field.across + first) + ((end - first) & 1)) * LEAF_STEP, 2 * (end - first));
}

/** As `fitLeafSlot`, for the node at the offset `link`. */
function fitNodeSlot(field: HeightField, link: u32, node: usize, slot: usize): u32 {
  const child = field.nodes + link;
  includeHeights(node, load<f64>(child, LOWEST), load<f64>(child, HIGHEST));
  setAabbAround(slot, child);
  return load<u32>(child + LANE_BYTES, LINKS) === EMPTY ? load<u32>(child, LINKS) : link;
}

/** A node has 2^this children along x, and 2^(2 - this) along z: four in a line once a level is one wide. */
function bitsAlongX(across: u32, down: u32): u32 {
  return down === 1 ? 2 : u32(across > 1);
}

/** How many nodes, of 2^bits children each, a line of children needs. */
function parentCount(children: u32, bits: u32): u32 {
  return ((children - 1) >> bits) + 1;
}

/**
 * A node's index in its level. That is stored in bands of rows, each column by column, so that nodes which are near on
 * either axis share a page of memory.
 */
function indexInLevel(x: u32, z: u32, across: u32, down: u32): u32 {
  const firstRow = z - (z % BAND_ROWS);
  return firstRow * across + x * min(BAND_ROWS, down - firstRow) + (z % BAND_ROWS);
}

/** Refits the nodes over a rectangle of cells, given by its first and last columns and rows, from the leaves up. */
function refitCells(field: HeightField, firstX: u32, firstZ: u32, lastX: u32, lastZ: u32): void {
  // The children of the current level: how many there are, and the index of the first if they are nodes.
  let across = parentCount(field.across, 1);
  let down = field.down;
  let children = field.nodeCount;
  for (firstX >>= 1, lastX >>= 1; children > 0; ) {
    const bitsX = bitsAlongX(across, down);
    const bitsZ = 2 - bitsX;
    const width = parentCount(across, bitsX);
    const depth = parentCount(down, bitsZ);
    const level = children - width * depth;
    firstX >>= bitsX;
    lastX >>= bitsX;
    firstZ >>= bitsZ;
    lastZ >>= bitsZ;
    for (let z = firstZ; z <= lastZ; z++) {
      for (let x = firstX; x <= lastX; x++) {
        const node = field.nodes + (level + indexInLevel(x, z, width, depth)) * NODE_BYTES;
        let slot = node;
        v128.store(node, i32x4.splat(EMPTY), LINKS);
        v128.store(node, f64x2(Infinity, -Infinity), LOWEST);
        for (let lane: u32 = 0; lane < WIDTH; lane++) {
          const childX = (x << bitsX) + (lane & ((1 << bitsX) - 1));
          const childZ = (z << bitsZ) + (lane >> bitsX);
          if (childX >= across || childZ >= down) continue;
          const link =
            children === field.nodeCount
              ? fitLeafSlot(field, 2 * childX, childZ, node, slot)
              : fitNodeSlot(field, (children + indexInLevel(childX, childZ, across, down)) * NODE_BYTES, node, slot);
          store<u32>(slot, link, LINKS);
          if (link !== EMPTY) slot += LANE_BYTES;
        }
        for (; slot < node + ROW_BYTES; slot += LANE_BYTES)
          setAabb(slot, f32x4.splat(Infinity), f32x4.splat(-Infinity));
      }
    }
    across = width;
    down = depth;
    children = level;
  }
}

/** Sets the bounds on x or z to the columns or rows, from `counts[start]` on, that are not all holes. @noinline */
function fitSide(field: HeightField, axis: u32, start: u32, count: u32, cellSize: f64): void {
  let first: u32 = 0;
  while (count > 0 && !field.counts.at(start + count - 1)) count--;
  while (first < count && !field.counts.at(start + first)) first++;
  field.min.setAt(axis, f64(first) * cellSize);
  field.max.setAt(axis, f64(count) * cellSize);
}

/** Chooses the frame for the whole grid, holes too, at the heights of the bounds. @noinline */
function chooseGridFrame(field: HeightField, lowest: f64, highest: f64): void {
  field.min.set(0, lowest, 0);
  field.max.set(f64(field.across) * field.cellX, highest, f64(field.down) * field.cellZ);
  field.chooseFrame();
}

/** After an edit of a rectangle of cells: fits the BVH and the bounds, and the frame if it no longer suits them. */
export function refitHeightField(field: HeightField, firstX: u32, firstZ: u32, lastX: u32, lastZ: u32): void {
  refitCells(field, firstX, firstZ, lastX, lastZ);
  const isEmpty = field.elementCount === 0;
  const origin = field.originY;
  const scale = field.scale;
  chooseGridFrame(field, isEmpty ? 0 : load<f64>(field.nodes, LOWEST), isEmpty ? 0 : load<f64>(field.nodes, HIGHEST));
  const extent = greater(field.maxY - origin, origin - field.minY);
  // Queries bound the rounding of the origin by that of the coordinates, so it must be no larger than they are.
  if (isEmpty || (extent * scale <= 1 && field.scale <= MAX_FRAME_EXCESS * scale && abs(origin) <= field.extent(1))) {
    field.originY = origin;
    field.scale = scale;
  } else refitCells(field, 0, 0, field.across - 1, field.down - 1);
  fitSide(field, 0, 0, field.across, field.cellX);
  fitSide(field, 2, field.across, field.down, field.cellZ);
}

/** Starts the record of a field without a block. */
export function startHeightField(field: HeightField, columns: u32, rows: u32, cellX: f64, cellZ: f64): void {
  assert(offsetof<HeightField>() <= usize(HEIGHT_FIELD_BYTES));
  memory.fill(changetype<usize>(field), 0, HEIGHT_FIELD_BYTES);
  field.kind = KIND_ELEMENT_SET;
  field.source = SOURCE_HEIGHT_FIELD;
  field.cornerCount = 3;
  field.isF64 = true;
  field.cellX = cellX;
  field.cellZ = cellZ;
  field.across = columns - 1;
  field.down = rows - 1;
  // The first node is the level over the root.
  field.nodeCount = 1;
  for (let across = parentCount(field.across, 1), down = field.down; across * down > 1; ) {
    const bitsX = bitsAlongX(across, down);
    across = parentCount(across, bitsX);
    down = parentCount(down, 2 - bitsX);
    field.nodeCount += across * down;
  }
  // Most terrain fits this frame, and is then fitted only once.
  chooseGridFrame(field, 0, 0);
}

/** Where in the block the heights start. The holes follow them. */
export function heightsOffset(field: HeightField): u32 {
  return field.nodeCount * NODE_BYTES + ((4 * (field.across + field.down) + 7) & ~7);
}

export function placeHeightField(field: HeightField, block: usize, heightBytes: u32): void {
  field.nodes = block;
  field.counts = changetype<U32Array>(block + field.nodeCount * NODE_BYTES);
  field.heights = block + heightsOffset(field);
  field.heightBytes = heightBytes;
  field.holes = field.sample(0, field.down + 1);
}

/** Once the block has the heights and the holes. */
export function buildHeightField(field: HeightField): void {
  field.counts.zero(field.across + field.down);
  for (let row: u32 = 0; row < field.down; row++) {
    for (let column: u32 = 0; column < field.across; column++) {
      if (!field.hasCell(column, row)) continue;
      field.countCell(column, row, 1);
      field.leafCount += u32(column % 2 === 0 || !field.hasCell(column - 1, row));
    }
  }
  refitHeightField(field, 0, 0, field.across - 1, field.down - 1);
}

/** For a cell that is to change from a hole or to one. Call `refitHeightField` next. */
export function toggleHole(field: HeightField, column: u32, row: u32): void {
  const hadCell = field.hasCell(column, row);
  store<u8>(field.holes + row * field.across + column, u8(hadCell));
  const change: u32 = hadCell ? -1 : 1;
  field.countCell(column, row, change);
  if (!field.hasCell(column ^ 1, row)) field.leafCount += change;
}
