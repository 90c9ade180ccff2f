// Writes a body for the bindings. Numbers cost less to pass as arguments than to store through a typed array.
import { lesser } from "../math/scalar";
import { MAX_COORDINATE } from "../memory/limits";
import { BODY_GROUP, BODY_ID, BODY_PART, BODY_SHAPE } from "../memory/records";
import { Shape } from "./shape";

/** Far above the least size that the bindings allow. */
const ORDINARY_SIZE: f64 = 1e-30;

/** Returns the sum of the column's magnitudes. @inline */
function setColumn(body: usize, column: u32, x: f64, y: f64, z: f64): f64 {
  v128.store(body + 32 * column, f64x2(x, y));
  store<f64>(body + 32 * column, z, 16);
  store<f64>(body + 32 * column, f64(column === 3), 24);
  return abs(x) + abs(y) + abs(z);
}

/**
 * The pose's columns are a, b, c and the translation t. Returns whether the body is clearly neither too small nor out
 * of range. If not, the bindings decide.
 */
// biome-ignore format: a column a line
export function startBody(
  body: usize, shape: Shape, part: i32,
  ax: f64, ay: f64, az: f64,
  bx: f64, by: f64, bz: f64,
  cx: f64, cy: f64, cz: f64,
  tx: f64, ty: f64, tz: f64,
): bool {
  const scale = setColumn(body, 0, ax, ay, az) + setColumn(body, 1, bx, by, bz) + setColumn(body, 2, cx, cy, cz);
  const shift = setColumn(body, 3, tx, ty, tz);
  store<Shape>(body, shape, BODY_SHAPE);
  store<i32>(body, part, BODY_PART);
  store<i32>(body, -1, BODY_ID);
  store<i32>(body, -1, BODY_GROUP);
  const low = shape.min;
  const high = shape.max;
  const width = high.x - low.x + (high.y - low.y) + (high.z - low.z);
  // No local coordinate exceeds the low corner's by more than the width.
  const reach = abs(low.x) + abs(low.y) + abs(low.z) + width;
  return width * lesser(scale, 1) > ORDINARY_SIZE && 2 * (scale * reach + shift) < MAX_COORDINATE;
}
