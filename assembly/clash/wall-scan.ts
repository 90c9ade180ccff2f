// Whether a wall is unbroken along a line or over a disc. Closely spaced probes are each put back on the wall, at its
// nearest point. That point moves further than the probe only where it jumps a gap, and it stays behind at a rim.
import { lesser } from "../math/scalar";
import { lerpPoint, minus, plusScaled, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { DeepestPoint } from "./deepest-point";
import { SignedDistance } from "./signed-distance";

/** The space between probes, as a fraction of the tolerance. A smaller hole may be passed over. */
const SPACING: f64 = 1.0 / 32;
/** On a longer line the probes are further apart. */
const MAX_LINE_PROBES: f64 = 1024;
/** A disc's radius, as a fraction of the tolerance. It stays above a half on a wall that folds by up to 45°. */
const DISC_RADIUS: f64 = 0.72;

@unmanaged
class Scan {
  wall: SignedDistance;
  rounding: f64;
  /** The last probe, and its point on the wall. */
  probe: Vec3;
  point: Vec3;

  /** Returns false if it jumped a gap. */
  moveTo(probe: Vec3): bool {
    const point = this.wall.project(probe, this.rounding);
    const hasJumped = minus(point, this.point).length() > minus(probe, this.probe).length() + this.rounding;
    this.probe.copy(probe);
    this.point.copy(point);
    return !hasJumped;
  }
}

function takeScan(wall: SignedDistance, start: Vec3, deepest: DeepestPoint): Scan {
  const scan = take<Scan>();
  scan.wall = wall;
  scan.rounding = deepest.rounding;
  scan.probe = take<Vec3>().copy(start);
  scan.point = take<Vec3>().copy(wall.project(start, deepest.rounding));
  return scan;
}

/** Whether no slot lies between two points of a wall. */
export function isUnbrokenBetween(wall: SignedDistance, from: Vec3, to: Vec3, deepest: DeepestPoint): bool {
  const scan = takeScan(wall, from, deepest);
  const count = lesser(MAX_LINE_PROBES, ceil(minus(to, from).length() / (SPACING * deepest.tolerance)));
  for (let i: f64 = 1, mark = scratchMark(); i <= count; i++, rewind(mark)) {
    if (!scan.moveTo(lerpPoint(from, to, i / count))) return false;
  }
  return true;
}

/**
 * Whether a wall has no rim, slot or hole within half of the tolerance of a point, where it has the unit tangents `u`
 * and `v`. The probes spiral inwards, so that a rim ends the scan early.
 */
export function isUnbrokenAround(wall: SignedDistance, centre: Vec3, u: Vec3, v: Vec3, deepest: DeepestPoint): bool {
  const step = SPACING * deepest.tolerance;
  let radius = DISC_RADIUS * deepest.tolerance;
  const scan = takeScan(wall, plusScaled(centre, u, radius), deepest);
  for (let angle: f64 = 0, mark = scratchMark(); radius > step / 2; rewind(mark)) {
    if (!scan.moveTo(plusScaled(centre, u, radius * Math.cos(angle)).addScaled(v, radius * Math.sin(angle))))
      return false;
    if (minus(scan.point, centre).length() < radius / (2 * DISC_RADIUS) - deepest.rounding) return false;
    angle += step / radius;
    radius -= (step * step) / (2 * Math.PI * radius);
  }
  return true;
}
