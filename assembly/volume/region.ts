// A region is a node of the space partition in overlap.ts: a convex cell, the fragments of both solids' surfaces that
// lie in it, and a reference point inside it whose two winding numbers are known.
//
// A region gets its winding numbers from its parent's, by counting the faces that the segment between their reference
// points crosses. That segment lies in the parent's cell, so the parent's fragments are all that it can meet.
// Reference points are pseudo-random, so a model's flush faces and shared edges do not line up with them. A segment
// that passes near an edge all the same is drawn again: it might slip through a crack, such as that of a T-junction.
import { lesser } from "../math/scalar";
import { addScaledOffset, Vec3 } from "../math/vector";
import { hashCombine } from "../memory/id-table";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Cell } from "./cell";
import { FragmentList } from "./fragment";
import { Winding } from "./winding";

/** In barycentric coordinates. It is far more than a crack of f32 rounding, and about 1 in 40 crossings is nearer. */
const EDGE_CLEARANCE: f64 = 1.0 / 256;
/** After this many segments, the one with the most clearance is taken. */
const MAX_DRAWS: u32 = 6;

/** As a Vec3, it is its reference point. */
@unmanaged
export class Region extends Vec3 {
  /** A Winding for each solid, held as a u64 so that it is copied by assignment. */
  windingA: u64;
  windingB: u64;
  cell: Cell;
  fragments: FragmentList;
  count: u32;
  /** How many of the fragments are B's. They come after A's. */
  countB: u32;
  /** The next region on the stack, and the end of the workspace that this one needs. */
  next: Region | null;
  end: usize;

  /** For solid A, 0, or for B, 1. */
  winding(solid: u32): Winding {
    return changetype<Winding>(changetype<usize>(this) + offsetof<Region>("windingA") + solid * sizeof<u64>());
  }

  /** Sets the reference point and the winding numbers, given the cell. */
  locate(parent: Region): void {
    const mark = scratchMark();
    const trial = take<Region>();
    let best: f64 = -1;
    for (let draw: u32 = 0; draw < MAX_DRAWS && best < EDGE_CLEARANCE; draw++) {
      drawPoint(this.cell, draw, trial);
      const clearance = trial.countCrossingsFrom(parent);
      if (clearance <= best) continue;
      best = clearance;
      this.copy(trial);
      this.windingA = trial.windingA;
      this.windingB = trial.windingB;
    }
    rewind(mark);
  }

  /** Sets the winding numbers. Returns the least barycentric distance at which the segment passes an edge. */
  private countCrossingsFrom(parent: Region): f64 {
    const point = take<Vec3>();
    let clearance: f64 = 1;
    this.windingA = parent.windingA;
    this.windingB = parent.windingB;
    for (let index: u32 = 0; index < parent.count; index++) {
      const face = parent.fragments.at(index).face;
      const start = face.height(parent);
      const end = face.height(this);
      if (start > 0 === end > 0) continue;
      addScaledOffset(point.copy(this), this, parent, end / (end - start));
      const weight = face.leastWeight(point);
      clearance = lesser(clearance, abs(weight));
      if (weight >= 0) this.winding(face.solid).cross(start > 0 ? 1 : -1, face.shellWeight);
    }
    return clearance;
  }
}

/**
 * A mean of a cell's vertices with weights from 1 to 2. So it is well away from the cell's faces, along which fragments
 * have been dropped.
 */
export function drawPoint(cell: Cell, seed: u32, out: Vec3): void {
  const first = cell.vertex(0);
  let bits = hashCombine(cell.count, seed + 1024);
  let total: f64 = 0;
  out.set(0, 0, 0);
  for (let index: u32 = 0; index < cell.count; index++) {
    bits = hashCombine(bits, index);
    const weight = reinterpret<f64>((bits >> 12) | reinterpret<u64>(1.0));
    addScaledOffset(out, first, cell.vertex(index), weight);
    total += weight;
  }
  out.setScaled(out, 1 / total).addScaled(first, 1);
}
