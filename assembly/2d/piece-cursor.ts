// Iterates over the convex pieces of a body that are near an AABB, or on its path: a depth-first traversal of the
// shape's BVH, nearer child first. A piece is a whole convex shape, or one edge of any other.
//
// The BVH is implicit, and the same for edges and tiles. A node covers a range of columns and rows, and is split in
// half across its longer side. The edges of a polygon or a polyline are one row. Nodes are in preorder, so a range of n
// leaves takes 2n - 1 nodes. For edges, a node stores an AABB. For tiles it stores a byte, with a bit for each of the
// four sides on which some solid tile of the range has no solid neighbour.
import { greater, lesser } from "../math/scalar";
import { takeBytes } from "../memory/scratch";
import { KIND_TILES, NODE_BYTES } from "../shape-2d/layout";
import { Body, Bounds, ROUNDING_ERROR, Shape } from "../shape-2d/shape";
import { add, isZero, length, maxLane, splat, sub, times, vec, xOf, yOf } from "../shape-2d/vector";
import { Piece, takePiece } from "./piece";

/** A BVH node and the range that it covers, on a traversal's stack. */
@unmanaged
export class NodeRange {
  column: i32;
  row: i32;
  columns: i32;
  rows: i32;
  node: i32;
  /** A lower bound on the distance from the query's AABB, or on the time at which that AABB reaches the node. */
  key: f64;

  /** @inline */
  get isLeaf(): bool {
    return this.columns * this.rows === 1;
  }

  /** The next entry up the stack. @inline */
  get above(): NodeRange {
    return changetype<NodeRange>(changetype<usize>(this) + RANGE_BYTES);
  }

  setRoot(shape: Shape): NodeRange {
    this.column = this.row = this.node = 0;
    this.columns = shape.count;
    this.rows = shape.rows;
    return this;
  }

  /** Becomes its first child, and puts the second above it on the stack. @noinline */
  split(): void {
    const second = this.above;
    v128.store(changetype<usize>(second), v128.load(changetype<usize>(this)));
    if (this.columns > this.rows) {
      second.columns -= this.columns >>= 1;
      second.column += this.columns;
    } else {
      second.rows -= this.rows >>= 1;
      second.row += this.rows;
    }
    second.node = this.node++ + 2 * this.columns * this.rows;
  }
}
const RANGE_BYTES: usize = 32;
/** MAX_TILES allows 28 splits, and each adds one range to the stack. */
export const STACK_BYTES: usize = 32 * RANGE_BYTES;

export function nodeBounds(shape: Shape, node: i32): Bounds {
  return changetype<Bounds>(shape.nodes + usize(node) * NODE_BYTES);
}

/** The inherited bounds are the query's AABB. The stack follows the record. */
@unmanaged
export class PieceCursor extends Bounds {
  /** If this is not zero, the AABB moves by it in each unit of time, and `bound` is a time instead of a distance. */
  velocity: v128;
  /** Nodes with a larger key are culled. The query may lower it as it finds results. */
  bound: f64;
  /**
   * Added to each node's AABB, to cover the rounding of the pose and of the narrow phase. The latter grows with the
   * farthest corner of either piece, so what is culled does not depend on which of two bodies is traversed.
   */
  padding: f64;
  body: Body;
  /** What `next` has found. */
  piece: Piece;
  /** The stack's first free entry. It still holds the last leaf, whose remaining edges are the bits of `sides`. */
  top: NodeRange;
  sides: i32;

  /** @inline */
  get stack(): NodeRange {
    return changetype<NodeRange>(changetype<usize>(this) + offsetof<PieceCursor>());
  }

  /** Starts a traversal for the AABB from `low` to `high`. A cursor can be restarted. @noinline */
  start(body: Body, low: v128, high: v128, bound: f64): PieceCursor {
    this.body = body;
    this.low = low;
    this.high = high;
    this.bound = bound;
    this.top = this.stack;
    this.sides = i32(body.shape.isConvex);
    if (this.sides) return this;
    this.padding = ROUNDING_ERROR * (body.coordinateBound() + maxLane(f64x2.pmax(f64x2.abs(low), f64x2.abs(high))));
    this.stack.key = this.keyOf(this.stack.setRoot(body.shape));
    this.top = this.stack.above;
    return this;
  }

  /** The node's key, or NaN, which is within no bound, if it has no edges or is never reached. @noinline */
  keyOf(range: NodeRange): f64 {
    const body = this.body;
    const shape = body.shape;
    let low: v128;
    let size: v128;
    if (shape.kind === KIND_TILES) {
      if (!load<u8>(shape.nodes + usize(range.node))) return NaN;
      low = f64x2.mul(vec(range.column, range.row), shape.tileSize);
      size = f64x2.mul(vec(range.columns, range.rows), shape.tileSize);
    } else {
      low = nodeBounds(shape, range.node).low;
      size = sub(nodeBounds(shape, range.node).high, low);
    }
    const centre = body.toWorld(add(low, times(size, 0.5)));
    const half = add(body.worldExtents(times(size, 0.5)), splat(this.padding));
    // The Minkowski difference of the two AABBs.
    const from = sub(sub(centre, half), this.high);
    const to = sub(add(centre, half), this.low);
    if (isZero(this.velocity)) return length(f64x2.pmax(f64x2.pmax(from, f64x2.neg(to)), splat(0)));
    // The slab test. 0 / 0 means that only the padding is touched, so either answer is right.
    const first = f64x2.div(from, this.velocity);
    const last = f64x2.div(to, this.velocity);
    const entry = greater(0, maxLane(f64x2.pmin(first, last)));
    const exits = f64x2.pmax(first, last);
    return entry <= lesser(xOf(exits), yOf(exits)) && entry < Infinity ? entry : NaN;
  }

  /** Moves to the next piece, if there is one. A convex body's one piece is yielded untested. @noinline */
  next(): bool {
    while (!this.sides) {
      if (this.top === this.stack) return false;
      const shape = this.body.shape;
      const range = changetype<NodeRange>(changetype<usize>(this.top) - RANGE_BYTES);
      this.top = range;
      if (!(range.key <= this.bound)) continue;
      if (range.isLeaf) {
        this.sides = shape.kind === KIND_TILES ? load<u8>(shape.nodes + usize(range.node)) : 1;
        continue;
      }
      range.split();
      this.top = range.above.above;
      range.key = this.keyOf(range);
      range.above.key = this.keyOf(range.above);
      if (!(range.key <= range.above.key)) continue;
      for (let at = changetype<usize>(range); at < changetype<usize>(range.above); at += 16) {
        const nearer = v128.load(at);
        v128.store(at, v128.load(at, RANGE_BYTES));
        v128.store(at, nearer, RANGE_BYTES);
      }
    }
    if (this.body.shape.isConvex) this.piece.setConvex(this.body);
    else this.piece.setEdge(this.body, this.top.column, this.top.row, ctz(this.sides));
    if (this.body.inset > 0) this.piece.erode();
    this.sides &= this.sides - 1;
    return true;
  }
}

/** Its AABB is static unless `velocity` is set, which must be before `start`. @noinline */
export function takePieceCursor(): PieceCursor {
  const cursor = changetype<PieceCursor>(takeBytes(offsetof<PieceCursor>() + STACK_BYTES));
  cursor.piece = takePiece();
  cursor.velocity = splat(0);
  return cursor;
}
