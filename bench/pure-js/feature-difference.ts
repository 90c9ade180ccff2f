// The Minkowski difference of two moving features: a triangle for a vertex and a face, a parallelogram for two edges.
// The features touch when it holds the origin, so a plane between it and the origin proves them apart.
// It mirrors assembly/ccd/feature-difference.ts.
const { abs, max, min, sqrt } = Math;

/** Bounds the rounding error of a plane's tests, as a fraction of the largest coordinate. */
const PLANE_ERROR = 256 * 2 ** -53;
/** A gap of this fraction of the longest edge counts as contact. */
const RELATIVE_TOLERANCE = 1e-9;
/** From a coordinate of a query at time 0 to the same one at time 1. */
export const END_OFFSET = 12;

const NO_SIDE = -1;

const edge = new Float64Array(3);
const secondEdge = new Float64Array(3);
const edgeRate = new Float64Array(3);

const dot = (p: Float64Array, i: number, q: Float64Array, j: number): number =>
  p[i] * q[j] + p[i + 1] * q[j + 1] + p[i + 2] * q[j + 2];

function subtract(out: Float64Array, points: Float64Array, head: number, tail: number): void {
  for (let axis = 0; axis < 3; axis++) out[axis] = points[head + axis] - points[tail + axis];
}

function cross(out: Float64Array, p: Float64Array, q: Float64Array): void {
  out[0] = p[1] * q[2] - p[2] * q[1];
  out[1] = p[2] * q[0] - p[0] * q[2];
  out[2] = p[0] * q[1] - p[1] * q[0];
}

/** The larger of |a| and |b|, to one rounding, without the unpredictable branch that V8 makes of Math.max. */
export const maxAbs = (a: number, b: number): number => 0.5 * (abs(a + b) + abs(a - b));

/** The least positive x with c + bx + ax² = 0, given c > 0; or Infinity. Each form avoids cancellation. */
export function firstRoot(c: number, b: number, a: number): number {
  const root = sqrt(b * b - 4 * a * c);
  if (b < 0) return root >= 0 ? (2 * c) / (root - b) : Infinity;
  return a < 0 ? (root + b) / (-2 * a) : Infinity;
}

/** Numbers pass between the methods in fields, which V8 updates in place; as arguments they would be allocated. */
export class FeatureDifference {
  /** No contact comes before this. */
  time = NaN;
  /** The largest coordinate difference along an edge. */
  edgeSize = NaN;
  /** The cubic is near zero only between these times. */
  early = NaN;
  late = NaN;

  // Packed xyz, in order round the polygon. A corner is named by its offset, and a side by its first corner.
  private readonly starts = new Float64Array(12);
  private readonly velocities = new Float64Array(12);
  private readonly corners = new Float64Array(12);
  private end = 0;
  /** Steps stop this far from the origin. */
  private targetGap = NaN;

  /** A direction to try, or the normal's rate of change. */
  private readonly trial = new Float64Array(3);
  /** The unit normal of the best plane so far. */
  private readonly normal = new Float64Array(3);
  private gap = NaN;
  /** The side that the plane rests on, and whether it rests on the whole face. */
  private side = NO_SIDE;
  private onFace = false;
  private step = NaN;

  /** `differences` has two offsets within the query for each corner: the point, and what is taken from it. */
  load(queries: Float64Array, query: number, differences: Int32Array): void {
    let size = 0;
    let at = 0;
    for (let pair = 0; pair < differences.length; pair += 2) {
      const head = query + differences[pair];
      const tail = query + differences[pair + 1];
      for (let axis = 0; axis < 3; axis++, at++) {
        const from = queries[head + axis] - queries[tail + axis];
        const to = queries[head + axis + END_OFFSET] - queries[tail + axis + END_OFFSET];
        this.starts[at] = from;
        this.velocities[at] = to - from;
        size = maxAbs(size, maxAbs(from, to));
      }
    }
    this.end = at;
    this.targetGap = PLANE_ERROR * size + 1e-30;
  }

  /**
   * Whether a fixed plane keeps the polygon from the origin between the times `early` and `late`. It lies along the
   * motion, and along the side that the origin is furthest beyond. This mirrors assembly/ccd/cull.ts.
   */
  staysSeparated(): boolean {
    const { starts, velocities, end, targetGap, early, late } = this;
    const last = end - 3;
    const middle = 0.5 * (early + late);
    const px = starts[0] + middle * velocities[0];
    const py = starts[1] + middle * velocities[1];
    const pz = starts[2] + middle * velocities[2];
    const ex = starts[3] + middle * velocities[3] - px;
    const ey = starts[4] + middle * velocities[4] - py;
    const ez = starts[5] + middle * velocities[5] - pz;
    const fx = starts[last] + middle * velocities[last] - px;
    const fy = starts[last + 1] + middle * velocities[last + 1] - py;
    const fz = starts[last + 2] + middle * velocities[last + 2] - pz;
    let mx = velocities[3] + velocities[last];
    let my = velocities[4] + velocities[last + 1];
    let mz = velocities[5] + velocities[last + 2];
    const nx = ey * fz - ez * fy;
    const ny = ez * fx - ex * fz;
    const nz = ex * fy - ey * fx;
    // With no motion across the polygon's plane, the view is along its normal.
    const rise = nx * mx + ny * my + nz * mz;
    const weight = 1e-6 * this.edgeSize * this.edgeSize;
    mx = rise * mx + weight * nx;
    my = rise * my + weight * ny;
    mz = rise * mz + weight * nz;
    const ux = fy * mz - fz * my;
    const uy = fz * mx - fx * mz;
    const uz = fx * my - fy * mx;
    const vx = my * ez - mz * ey;
    const vy = mz * ex - mx * ez;
    const vz = mx * ey - my * ex;
    const area = ux * ex + uy * ey + uz * ez;
    const u = -(ux * px + uy * py + uz * pz);
    const v = -(vx * px + vy * py + vz * pz);
    let usesU = +(abs(2 * u - area) > abs(2 * v - area));
    let usesV = 1 - usesU;
    if (end === 9) {
      const third = u + v - area;
      usesU = +(u < v) | +(third > -v);
      usesV = +(v <= u) | +(third > -u);
    }
    const x = usesU * ux + usesV * vx;
    const y = usesU * uy + usesV * vy;
    const z = usesU * uz + usesV * vz;
    const gap = targetGap + max(targetGap, RELATIVE_TOLERANCE * this.edgeSize);
    const least = gap * sqrt(x * x + y * y + z * z + 1e-290);
    let above = 1;
    let below = 1;
    for (let at = 0; at < end; at += 3) {
      const height = x * starts[at] + y * starts[at + 1] + z * starts[at + 2];
      const rate = x * velocities[at] + y * velocities[at + 1] + z * velocities[at + 2];
      const first = height + early * rate;
      const second = height + late * rate;
      above &= +(first > least) & +(second > least);
      below &= +(first < -least) & +(second < -least);
    }
    return (above | below) === 1;
  }

  /** Whether the origin's projection lies in the polygon, and within the tolerance of it. Most hits do. */
  private touchesFace(): boolean {
    const { corners, end } = this;
    const x = corners[0];
    const y = corners[1];
    const z = corners[2];
    const ex = corners[3] - x;
    const ey = corners[4] - y;
    const ez = corners[5] - z;
    const fx = corners[end - 3] - x;
    const fy = corners[end - 2] - y;
    const fz = corners[end - 1] - z;
    const ee = ex * ex + ey * ey + ez * ez;
    const ef = ex * fx + ey * fy + ez * fz;
    const ff = fx * fx + fy * fy + fz * fz;
    const pe = x * ex + y * ey + z * ez;
    const pf = x * fx + y * fy + z * fz;
    const u = (ef * pf - ff * pe) / (ee * ff - ef * ef);
    const v = (ef * pe - ee * pf) / (ee * ff - ef * ef);
    if (!(u >= 0 && v >= 0 && (end === 9 ? u + v <= 1 : u <= 1 && v <= 1))) return false;
    const distanceSquared = (x + u * ex + v * fx) ** 2 + (y + u * ey + v * fy) ** 2 + (z + u * ez + v * fz) ** 2;
    return distanceSquared < (RELATIVE_TOLERANCE * this.edgeSize) ** 2;
  }

  /** Moves `time` on as far as a plane stays clear. Returns false, and stays, if there is contact now. */
  advance(): boolean {
    const { starts, velocities, corners, time, targetGap } = this;
    for (let at = 0; at < this.end; at++) corners[at] = starts[at] + time * velocities[at];
    if (this.touchesFace()) return false;
    this.findPlane();
    if (this.gap <= targetGap + max(targetGap, RELATIVE_TOLERANCE * this.edgeSize)) return false;
    this.fixedStep();
    if (time + this.step <= 1 && this.side !== NO_SIDE) this.followingStep();
    this.time += this.step;
    return true;
  }

  private nextCorner(corner: number): number {
    return corner + 3 < this.end ? corner + 3 : 0;
  }

  private previousCorner(corner: number): number {
    return (corner > 0 ? corner : this.end) - 3;
  }

  private setTrial(x: number, y: number, z: number): void {
    this.trial[0] = x;
    this.trial[1] = y;
    this.trial[2] = z;
  }

  /** Takes the trial direction as the normal if it gives a wider gap. */
  private tryDirection(side: number, onFace: boolean): void {
    const { trial, corners } = this;
    let lowest = Infinity;
    for (let corner = 0; corner < this.end; corner += 3) {
      const height = dot(trial, 0, corners, corner);
      if (height <= 0) return;
      if (height < lowest) lowest = height;
    }
    const length = sqrt(dot(trial, 0, trial, 0));
    if (!(length > 1e-145 && lowest > this.gap * length)) return;
    this.gap = lowest / length;
    for (let axis = 0; axis < 3; axis++) this.normal[axis] = trial[axis] / length;
    this.side = side;
    this.onFace = onFace;
  }

  /** Tries the direction to the nearest point of each side, and then the face's normal. */
  private findPlane(): void {
    const { corners } = this;
    this.gap = 0;
    let longest = NO_SIDE;
    let longestSquared = 0;
    for (let side = 0; side < this.end; side += 3) {
      const next = this.nextCorner(side);
      const x = corners[side];
      const y = corners[side + 1];
      const z = corners[side + 2];
      const ex = corners[next] - x;
      const ey = corners[next + 1] - y;
      const ez = corners[next + 2] - z;
      const squared = ex * ex + ey * ey + ez * ez;
      if (squared > longestSquared) {
        longestSquared = squared;
        longest = side;
      }
      const foot = -(x * ex + y * ey + z * ez);
      const inside = foot > 0 && foot < squared;
      if (inside) {
        // Two cross products keep their direction near contact, which a subtraction would not.
        const px = y * ez - z * ey;
        const py = z * ex - x * ez;
        const pz = x * ey - y * ex;
        this.setTrial(ey * pz - ez * py, ez * px - ex * pz, ex * py - ey * px);
      } else {
        const corner = foot > 0 ? next : side;
        this.setTrial(corners[corner], corners[corner + 1], corners[corner + 2]);
      }
      this.tryDirection(inside ? side : NO_SIDE, false);
    }
    if (longest !== NO_SIDE) this.tryFace(longest);
  }

  private tryFace(longest: number): void {
    const { corners, trial } = this;
    subtract(edge, corners, this.nextCorner(longest), longest);
    subtract(secondEdge, corners, this.previousCorner(longest), longest);
    // A sliver's normal survives only if its sides are made perpendicular first.
    const overlap = dot(edge, 0, secondEdge, 0) / dot(edge, 0, edge, 0);
    for (let axis = 0; axis < 3; axis++) secondEdge[axis] -= overlap * edge[axis];
    cross(trial, edge, secondEdge);
    if (dot(trial, 0, corners, 0) < 0) this.setTrial(-trial[0], -trial[1], -trial[2]);
    this.tryDirection(longest, true);
  }

  /** Sets `step` to how long the plane lasts if it does not rotate. */
  private fixedStep(): void {
    const { normal } = this;
    let step = Infinity;
    for (let corner = 0; corner < this.end; corner += 3) {
      const approach = -dot(normal, 0, this.velocities, corner);
      if (approach > 0) step = min(step, (dot(normal, 0, this.corners, corner) - this.targetGap) / approach);
    }
    this.step = step;
  }

  /** Lengthens `step`, if the plane lasts longer when its normal changes at the trial rate. */
  private rotatingStep(): void {
    const { normal, trial, corners, velocities, targetGap } = this;
    const rateSquared = dot(trial, 0, trial, 0);
    if (!(rateSquared < 1e60)) return;
    const growth = targetGap * dot(normal, 0, trial, 0);
    let step = 0.5 / sqrt(rateSquared);
    for (let corner = 0; corner < this.end; corner += 3) {
      const constant = dot(normal, 0, corners, corner) - targetGap;
      const linear = dot(normal, 0, velocities, corner) + dot(trial, 0, corners, corner) - growth;
      const quadratic = dot(trial, 0, velocities, corner) - (targetGap * rateSquared) / 2;
      step = min(step, firstRoot(constant, linear, quadratic));
    }
    if (step > this.step) this.step = step;
  }

  /** Tries planes that rotate with the side or the face, beside which a fixed plane makes only tiny steps. */
  private followingStep(): void {
    const { normal, trial, corners, velocities, side } = this;
    subtract(edge, corners, this.nextCorner(side), side);
    subtract(edgeRate, velocities, this.nextCorner(side), side);
    const squared = dot(edge, 0, edge, 0);
    const pitch = -dot(normal, 0, edgeRate, 0) / squared;
    const stretch = dot(edge, 0, edgeRate, 0) / squared;
    for (let axis = 0; axis < 3; axis++) trial[axis] = pitch * edge[axis] + stretch * normal[axis];
    this.rotatingStep();
    if (!this.onFace) return;

    // A roll about the first side keeps the normal perpendicular to the second too.
    subtract(secondEdge, corners, this.previousCorner(side), side);
    subtract(edgeRate, velocities, this.previousCorner(side), side);
    cross(trial, normal, edge);
    const roll = -(dot(normal, 0, edgeRate, 0) + pitch * dot(edge, 0, secondEdge, 0)) / dot(trial, 0, secondEdge, 0);
    for (let axis = 0; axis < 3; axis++) trial[axis] = pitch * edge[axis] + roll * trial[axis];
    this.rotatingStep();
  }
}
