// The six kinds of 2D shape. Each checks its input, and writes its record for the kernels. A `Vertex` record is six
// numbers: x and y, the direction of the edge that leaves it, the caller's number for that edge or -1, and a vertex id,
// which coincident vertices share.

import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import * as layout from "../../assembly/shape-2d/layout.js";
import {
  badNumber,
  checkCount,
  checkFlag,
  checkObject,
  checkPositive,
  checkSize,
  countRecords,
  isWithin,
  type TypedArray,
  toTyped,
} from "../runtime/check.js";
import { invalid, tooLarge } from "../runtime/error.js";
import { recordOf, STATE } from "../runtime/handle.js";
import { checkKeys } from "../runtime/keys.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import { boundaryLoops, VERTEX_SLOTS } from "./polygon-boundary.js";
import { readVec2, Shape } from "./shape.js";
import { tileEdits } from "./tile-edits.js";
import type { Vec2, Vec2Like } from "./types.js";

/** `vertices` are flat `Vertex` records, for a polygon or a polyline one more than edges. [x, y] is `oneWay`. */
function startShape(shape: Shape, kind: number, vertices: number[], radius = 0, isOpen = false, [x, y] = [0, 0]): void {
  const state = shape[STATE];
  const count = vertices.length / VERTEX_SLOTS - (kind === layout.KIND_CONVEX ? 0 : 1);
  const nodes = layout.SHAPE_BYTES + 8 * vertices.length;
  const record = state.owned.allocate(nodes + (kind === layout.KIND_CONVEX ? 0 : 2 * count * layout.NODE_BYTES));
  state.record = record;
  call((scratch, kernels) => {
    scratch.heap.f64.set(vertices, (record + layout.SHAPE_BYTES) >>> 3);
    kernels.startShape(record, kind, count, 1, record + nodes, +isOpen, radius, x, y);
  });
}

/** The `Vertex` records of a box of half extents x and y. If x is 0 (a capsule), each end's corners share an id. */
function boxVertices(x: number, y: number): number[] {
  return [
    [x, -y, 0, 1, -1, 0],
    [x, y, -1, 0, -1, 1],
    [-x, y, 0, -1, -1, x ? 2 : 1],
    [-x, -y, 1, 0, -1, x ? 3 : 0],
  ].flat();
}

/** A solid disc. */
export class CircleShape extends Shape {
  readonly kind = "circle";
  readonly radius: number;

  constructor(size: { radius: number }) {
    super();
    this.radius = checkSize("radius", checkObject("size", size, "radius").radius);
    startShape(this, layout.KIND_CONVEX, [0, 0, 0, 0, -1, 0], this.radius);
  }
}

/** A solid box. */
export class BoxShape extends Shape {
  readonly kind = "box";
  readonly halfExtents: Readonly<Vec2>;

  constructor(size: { halfExtents: Vec2Like }) {
    super();
    const half = readVec2("halfExtents", checkObject("size", size, "halfExtents").halfExtents);
    checkSize("halfExtents[0]", half[0]);
    checkSize("halfExtents[1]", half[1]);
    this.halfExtents = Object.freeze(half);
    startShape(this, layout.KIND_CONVEX, boxVertices(...half));
  }
}

/** Every point within `radius` of the segment from (0, -halfHeight) to (0, halfHeight). */
export class CapsuleShape extends Shape {
  readonly kind = "capsule";
  readonly radius: number;
  readonly halfHeight: number;

  constructor(size: { radius: number; halfHeight: number }) {
    super();
    this.radius = checkSize("radius", checkObject("size", size, "radius and halfHeight").radius);
    this.halfHeight = checkSize("halfHeight", size.halfHeight);
    startShape(this, layout.KIND_CONVEX, boxVertices(0, this.halfHeight), this.radius);
  }
}

/** Checks the caller's positions. After this, reading them runs none of the caller's code. */
function readPositions(positions: Numbers): TypedArray {
  const count = countRecords("positions", positions, 2);
  if (count > layout.MAX_VERTICES) throw tooLarge("positions", count, layout.MAX_VERTICES, "vertices");
  const numbers = toTyped("positions", positions, 2 * count);
  const bad = numbers.findIndex((number) => !isWithin(number, MAX_COORDINATE));
  if (bad >= 0) throw badNumber(`positions[${bad}]`, numbers[bad]);
  return numbers;
}

/** The vertex records of the edges that have a length, and then the vertex at which the last one ends. */
function chainVertices(numbers: TypedArray, isLoop: boolean, leastEdges: number): number[] {
  const count = numbers.length / 2;
  const vertices: number[] = [];
  let end = 0;
  for (let i = 0; i < (isLoop ? count : count - 1); i++) {
    const x = numbers[2 * i];
    const y = numbers[2 * i + 1];
    end = 2 * ((i + 1) % count);
    if (x === numbers[end] && y === numbers[end + 1]) continue;
    vertices.push(x, y, numbers[end] - x, numbers[end + 1] - y, i, vertices.length / VERTEX_SLOTS);
  }
  if (vertices.length < leastEdges * VERTEX_SLOTS) {
    throw invalid("positions", `at least ${Math.max(2, leastEdges)} different points`, numbers);
  }
  vertices.push(numbers[end], numbers[end + 1], 0, 0, 0, 0);
  return vertices;
}

/**
 * A solid polygon: concave too, in either winding. It may touch itself, and edges that run back over each other cancel,
 * as those to a keyhole do. Edge i runs from vertex i to the next. A spike of no width is left out.
 */
export class PolygonShape extends Shape {
  readonly kind = "polygon";
  readonly vertexCount: number;

  /** @throws CaromError naming the place, if the outline crosses itself. */
  constructor(data: { positions: Numbers }) {
    super();
    const positions = readPositions(checkObject("data", data, "positions").positions);
    const vertices = chainVertices(positions, true, 3);
    const state = this[STATE];
    this.vertexCount = positions.length / 2;
    state.owned.releaseOnError(() => {
      startShape(this, layout.KIND_POLYGON, vertices);
      const loops = call((scratch) => boundaryLoops(scratch, state.record, vertices));
      if (!loops) return;
      state.owned.free(state.record);
      startShape(this, layout.KIND_POLYGON, loops);
    });
  }
}

/** A chain of segments, with no inside. Segment i runs from vertex i to the next. */
export class PolylineShape extends Shape {
  readonly kind = "polyline";
  readonly vertexCount: number;
  readonly loop: boolean;
  /**
   * If set, the polyline stops only what comes from the side that this direction points to, as a platform does. It
   * turns with the pose. In a World it is in a pair from either side, but has contacts only with what it stops.
   */
  readonly oneWay: Readonly<Vec2> | undefined;

  constructor(data: { positions: Numbers; loop?: boolean; oneWay?: Vec2Like }) {
    super();
    const { positions, loop, oneWay } = checkObject("data", data, "positions");
    checkKeys("data", data, "loop oneWay");
    const side = oneWay === undefined ? undefined : readVec2("oneWay", oneWay);
    if (side && !side[0] && !side[1]) throw invalid("oneWay", "a direction", "0, 0");
    this.loop = checkFlag("loop", loop, false);
    this.oneWay = Object.freeze(side);
    const numbers = readPositions(positions);
    startShape(this, layout.KIND_POLYLINE, chainVertices(numbers, this.loop, 1), 0, !this.loop, side);
    this.vertexCount = numbers.length / 2;
  }
}

function checkIndex(name: string, value: number, count: number): void {
  if (!Number.isInteger(value) || value < 0 || value >= count) {
    throw invalid(name, `a whole number from 0 to ${count - 1}`, value);
  }
}

/**
 * Tile (column, row) covers [column, column + 1] by [row, row + 1] times `tileSize`, and is solid unless its value is
 * 0. Tiles go row by row, and have no seams.
 */
export class TileMapShape extends Shape {
  readonly kind = "tileMap";
  readonly columns: number;
  readonly rows: number;
  readonly tileSize: Readonly<Vec2>;
  /**
   * `tileEdits.count` as of this map's last change.
   * @internal
   */
  version = 0;

  constructor(data: { columns: number; rows: number; tiles: Numbers; tileSize: number | Vec2Like }) {
    super();
    const { columns, rows, tiles, tileSize } = checkObject("data", data, "columns, rows, tiles and tileSize");
    this.columns = checkCount("columns", columns ?? null, 1, 0);
    this.rows = checkCount("rows", rows ?? null, 1, 0);
    const size = readVec2("tileSize", typeof tileSize === "number" ? [tileSize, tileSize] : tileSize);
    checkPositive("tileSize", Math.min(...size));
    checkSize("the map's size", Math.max(size[0] * columns, size[1] * rows));
    this.tileSize = Object.freeze(size);
    const count = columns * rows;
    if (count > layout.MAX_TILES) throw tooLarge("the map", count, layout.MAX_TILES, "tiles");
    if (countRecords("tiles", tiles, 1) !== count) throw invalid("tiles", `${count} numbers`, tiles);
    const values = toTyped("tiles", tiles, count);
    const bad = values.findIndex((value) => !Number.isFinite(value));
    if (bad >= 0) throw badNumber(`tiles[${bad}]`, values[bad]);
    // A byte for each tile, and for each of the BVH's nodes, which are fewer than twice as many.
    const record = this[STATE].owned.allocate(layout.SHAPE_BYTES + 3 * count);
    this[STATE].record = record;
    call((scratch, kernels) => {
      const solid = scratch.view(Uint8Array, record + layout.SHAPE_BYTES, count);
      for (let i = 0; i < count; i++) solid[i] = values[i] ? 1 : 0;
      kernels.startShape(record, layout.KIND_TILES, columns, rows, record + layout.SHAPE_BYTES + count, 0, 0, ...size);
    });
  }

  /** Every query, and every World that holds the map, sees the change at once. */
  setTile(column: number, row: number, value: number): void {
    checkIndex("column", column, this.columns);
    checkIndex("row", row, this.rows);
    if (!Number.isFinite(value)) throw badNumber("value", value);
    const record = recordOf("the shape", this);
    call((scratch, kernels) => {
      scratch.view(Uint8Array, record + layout.SHAPE_BYTES + row * this.columns + column, 1)[0] = value ? 1 : 0;
      kernels.refit(record, column, row);
    });
    tileEdits.add({ record, column, row });
    this.version = tileEdits.count;
  }
}
