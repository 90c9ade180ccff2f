// What the optional bounding volumes, OBBs and spheres, have in common. Either kind lies in an array beside the BVH,
// with a record for each node and in it a lane for each child. An empty lane is NaN, which fails every test.
//
// A frame is a BVH's own coordinates. A slot is one child's place in a node, and a packet is a leaf's corners in lanes.
// Neither kind has the frame's axes, so errors are bounded by lengths, not axis by axis as in relative-transform.ts.

import { dot4, loadSplat } from "../math/lanes";
import { Matrix } from "../math/matrix";
import { greater } from "../math/scalar";
import { take } from "../memory/scratch";
import { ElementSet } from "./element-set";
import { gatherByCall } from "./elements";
import { EMPTY, isLeaf } from "./link";
import { BOX_SLACK, LANE_BYTES, LINKS, NODE_BYTES, ROW_BYTES } from "./node";
import { columnLanes, RelativeTransform } from "./relative-transform";

/** From the offset of a node or a slot in the BVH to that of its volumes. @inline */
export function volumeOffset(slot: u32, recordBytes: u32): u32 {
  return (slot / NODE_BYTES) * recordBytes + (slot % NODE_BYTES);
}

/** A byte that, repeated, is an f32 NaN. */
export const EMPTY_BYTE: u8 = 0xff;

export interface GrowingVolume {
  /** Grows to hold a packet's vertices. */
  include(packet: usize): void;
}

/** Includes every vertex below a link that is not empty. `packet` is working space. */
export function enclose<V extends GrowingVolume>(volume: V, set: ElementSet, link: u32, packet: usize): void {
  if (isLeaf(link)) {
    gatherByCall(set, link, packet);
    volume.include(packet);
    return;
  }
  for (let lane: u32 = 0; lane < ROW_BYTES; lane += LANE_BYTES) {
    const child = load<u32>(set.nodes + link + lane, LINKS);
    if (child !== EMPTY) enclose<V>(volume, set, child, packet);
  }
}

/** A bound on how much a map lengthens anything, by Gershgorin's theorem on MᵀM. It is exact for a uniform scale. */
function stretchOf(map: Matrix): f64 {
  let most: f64 = 0;
  for (let index: u32 = 0; index < 3; index++) {
    const column = map.column(index);
    const sum = abs(column.dot(map.column(0))) + abs(column.dot(map.column(1))) + abs(column.dot(map.column(2)));
    most = greater(most, sum);
  }
  return sqrt(most);
}

/** The map M x + t from one BVH's frame to another's, in f32. */
@unmanaged
export class VolumeMap {
  column0: v128;
  column1: v128;
  column2: v128;
  shift: v128;
  /** The rows of M, each with its coordinate of t in the last lane. */
  row0: v128;
  row1: v128;
  row2: v128;
  /** `stretchOf`, in every lane. */
  stretch: v128;
  /** In every lane: the transform's per-axis margin, doubled (2 > √3) to bound a length, plus 32 roundings of t. */
  margin: v128;

  /** M v as an xyz vector, for the v in one lane of three successive rows. @inline */
  mapVector(at: usize): v128 {
    return combine(this.column0, this.column1, this.column2, at);
  }

  /** For a normal n stored likewise, in the target's frame: Mᵀn, with n · t in the last lane. @inline */
  pullBack(at: usize): v128 {
    return combine(this.row0, this.row1, this.row2, at);
  }
}

/** @inline */
function combine(first: v128, second: v128, third: v128, at: usize): v128 {
  return dot4(first, second, third, loadSplat(at), loadSplat(at + ROW_BYTES), loadSplat(at + 2 * ROW_BYTES));
}

function rowLanes(map: Matrix, row: u32): v128 {
  return f32x4(f32(map.at(row, 0)), f32(map.at(row, 1)), f32(map.at(row, 2)), f32(map.at(row, 3)));
}

/** For a transform that fits f32, between frames that overlap. */
export function takeVolumeMap(transform: RelativeTransform): VolumeMap {
  const result = take<VolumeMap>();
  const map = transform.map;
  result.column0 = columnLanes(map.column(0));
  result.column1 = columnLanes(map.column(1));
  result.column2 = columnLanes(map.column(2));
  result.shift = columnLanes(map.column(3));
  result.row0 = rowLanes(map, 0);
  result.row1 = rowLanes(map, 1);
  result.row2 = rowLanes(map, 2);
  result.stretch = f32x4.splat(f32(stretchOf(map)));
  result.margin = f32x4.splat(f32(2 * transform.margin + f64(BOX_SLACK) * map.translation.length()));
  return result;
}
