// Cuts space into equal cells, sized to the usual box, and hashes them to buckets. A coordinate's cell never goes down
// as the coordinate goes up, whatever the rounding. So two boxes that overlap share a cell.
import { greater } from "../math/scalar";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { getSlot, setSlot } from "../memory/slots";
import { axesOf, boxAt, extentOf, middleOf } from "./box";
import { Search } from "./search";

const SAMPLES = 32;
/** 2^32 over the golden ratio. Its multiples spread evenly, and fall in step with no pattern in the boxes' order. */
const GOLDEN: u32 = 0x9e3779b9;
/** 1.5 * 2^52. Adding it rounds a number to a whole one, which the sum's bits then count. */
const ROUNDER: f64 = 6755399441055744;

// 2^32 times the inverse powers of the root of x^4 = x + 1, which send the cells of any block to distant buckets.
export const HASH_X: u32 = 0xd1b54a33;
export const HASH_Y: u32 = 0xabc98389;
export const HASH_Z: u32 = 0x8cb92ba7;

@unmanaged
export class Axis {
  /** The middle of a cell. */
  origin: f64;
  /** Cells in a unit of length. With 0, the axis is not cut. */
  density: f64;
  /** How many usual boxes fit side by side in the middle half of the scene. */
  breadth: f64;

  /** @inline */
  cellOf(coordinate: f64): i64 {
    return reinterpret<i64>(greater(0, (coordinate - this.origin) * this.density + ROUNDER));
  }
}

/** The axes follow it. */
@unmanaged
export class Cells {
  buckets: u32;
  /** The axis along which the boxes arrive in order, or -1. */
  sortedAxis: i32;

  /** @inline */
  axis(index: i32): Axis {
    return changetype<Axis>(changetype<usize>(this) + 16 + index * offsetof<Axis>());
  }

  /** @inline */
  bucketOf(hash: u32): u32 {
    return u32((u64(hash) * u64(this.buckets)) >> 32);
  }
}

/** The bucket that reports two overlapping boxes: that of the lowest corner of what they share. */
export function ownerOf<Box>(cells: Cells, a: usize, b: usize): u32 {
  let hash: u32 = 0;
  for (let axis = 0; axis < axesOf<Box>(); axis++) {
    const factor = axis === 0 ? HASH_X : axis === 1 ? HASH_Y : HASH_Z;
    hash += factor * u32(cells.axis(axis).cellOf(greater(getSlot(a, axis), getSlot(b, axis))));
  }
  return cells.bucketOf(hash);
}

function insertSorted(values: usize, count: i32, value: f64): void {
  let place = count;
  for (; place > 0 && getSlot(values, place - 1) > value; place--) setSlot(values, place, getSlot(values, place - 1));
  setSlot(values, place, value);
}

/** Cells that are `width` usual boxes wide. Quantiles of a sample decide, so outliers and giants have no say. */
export function takeCells<Box>(search: Search, width: f64): Cells {
  const cells = take<Cells>();
  takeBytes(axesOf<Box>() * offsetof<Axis>());
  cells.buckets = search.count / 4 + 1;
  cells.sortedAxis = -1;
  const mark = scratchMark();
  const middles = takeBytes(SAMPLES * sizeof<f64>());
  const extents = takeBytes(SAMPLES * sizeof<f64>());
  for (let index = 0; index < axesOf<Box>(); index++) {
    for (let i = 0; i < SAMPLES; i++) {
      const box = boxAt<Box>(search.boxes, u32((u64(u32(i) * GOLDEN) * u64(search.count)) >> 32));
      insertSorted(middles, i, middleOf<Box>(box, index));
      insertSorted(extents, i, extentOf<Box>(box, index));
    }
    const spread = getSlot(middles, (3 * SAMPLES) / 4) - getSlot(middles, SAMPLES / 4);
    const extent = getSlot(extents, (3 * SAMPLES) / 4);
    // Points and flat boxes count as so long that they would fill the axis if they stood in a row.
    const usual = extent > 0 ? extent : spread / f64(search.count);
    const density = 1 / (width * usual);
    const axis = cells.axis(index);
    axis.origin = getSlot(middles, SAMPLES / 2);
    axis.density = density < Infinity ? density : 0;
    axis.breadth = spread * axis.density * width;
  }
  rewind(mark);
  return cells;
}
