// The quick test that spares most meshes and instances a call to the kernels.
import type { Raycaster } from "three";
import type { Numbers } from "../runtime/types.js";

/** A share of the sizes involved. The few dozen operations here and in a pose round by under 2^-46 of those. */
const SLACK = 2 ** -40;

/** x, y, z and radius, and a bound on the terms that the centre was summed from. */
export type Ball = Float64Array;

export function newBall(): Ball {
  return new Float64Array(5);
}

export function setBall(out: Ball, x: number, y: number, z: number, radius: number): Ball {
  out[0] = x;
  out[1] = y;
  out[2] = z;
  out[3] = radius;
  out[4] = Math.abs(x) + Math.abs(y) + Math.abs(z) + radius;
  return out;
}

/** The most that a matrix lengthens anything, by Gershgorin's bound on MᵀM. It holds under shear, and is tight without. */
export function stretchOf(m: Numbers, at: number): number {
  const xy = Math.abs(productOf(m, at, at + 4));
  const xz = Math.abs(productOf(m, at, at + 8));
  const yz = Math.abs(productOf(m, at + 4, at + 8));
  const x = productOf(m, at, at) + xy + xz;
  const y = productOf(m, at + 4, at + 4) + xy + yz;
  const z = productOf(m, at + 8, at + 8) + xz + yz;
  return Math.sqrt(Math.max(x, y, z));
}

function productOf(m: Numbers, i: number, j: number): number {
  return m[i] * m[j] + m[i + 1] * m[j + 1] + m[i + 2] * m[j + 2];
}

export function moveBall(ball: Ball, m: Numbers, at: number, stretch: number, out: Ball): Ball {
  const x = ball[0];
  const y = ball[1];
  const z = ball[2];
  for (let i = 0; i < 3; i++) out[i] = m[at + i] * x + m[at + 4 + i] * y + m[at + 8 + i] * z + m[at + 12 + i];
  out[3] = stretch * ball[3];
  out[4] = stretch * ball[4] + Math.abs(m[at + 12]) + Math.abs(m[at + 13]) + Math.abs(m[at + 14]);
  return out;
}

/** False if in doubt, which includes NaN. */
export function misses({ ray: { origin, direction }, near, far }: Raycaster, ball: Ball): boolean {
  const x = ball[0] - origin.x;
  const y = ball[1] - origin.y;
  const z = ball[2] - origin.z;
  const radius = ball[3] + SLACK * (ball[4] + Math.abs(x) + Math.abs(y) + Math.abs(z));
  const { x: dx, y: dy, z: dz } = direction;
  const lengthSq = dx * dx + dy * dy + dz * dz;
  const asideSq = (y * dz - z * dy) ** 2 + (z * dx - x * dz) ** 2 + (x * dy - y * dx) ** 2;
  if (asideSq > radius * radius * lengthSq) return true;
  const along = (x * dx + y * dy + z * dz) / Math.sqrt(lengthSq);
  return along + radius < Math.max(near, 0) || along - radius > far;
}
