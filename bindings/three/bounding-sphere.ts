// Conservative bounding spheres, which cull most meshes and instances before a ray is cast against their BVHs.
import type { BufferGeometry, Ray, Sphere } from "three";
import { MAX_VERTICES } from "../../assembly/memory/limits.js";
import type { Numbers } from "../runtime/types.js";
import { type Attribute, readPacked, versionOf } from "./geometry.js";
import { AttributeWatcher } from "./update-ranges.js";

/** Covers rounding error, which is under 2^-46 of the magnitudes for the few dozen operations here and in a pose. */
const RELATIVE_MARGIN = 2 ** -40;

const squares = (x: number, y: number, z: number): number => x * x + y * y + z * z;

export class BoundingSphere {
  x = NaN;
  y = NaN;
  z = NaN;
  radius = NaN;
  /** A bound on the size of the terms that the centre was summed from. Rounding error is relative to this bound. */
  magnitude = NaN;

  set(x: number, y: number, z: number, radius: number): this {
    this.x = x;
    this.y = y;
    this.z = z;
    this.radius = radius;
    this.magnitude = Math.abs(x) + Math.abs(y) + Math.abs(z) + radius;
    return this;
  }

  /** Copies the sphere that three.js keeps, and culls by, for an instanced or skinned mesh or a morphed geometry. */
  setFromThree(owner: Pick<BufferGeometry, "boundingSphere" | "computeBoundingSphere">): this {
    if (owner.boundingSphere === null) owner.computeBoundingSphere();
    const { center, radius } = owner.boundingSphere as Sphere;
    return this.set(center.x, center.y, center.z, radius);
  }

  /** Sets this to a sphere that contains the given sphere, transformed by the column-major matrix M at `m[at]`. */
  setTransformed({ x, y, z, radius, magnitude }: BoundingSphere, m: Numbers, at: number): this {
    // biome-ignore format: a column a line
    const ax = m[at], ay = m[at + 1], az = m[at + 2],
      bx = m[at + 4], by = m[at + 5], bz = m[at + 6],
      cx = m[at + 8], cy = m[at + 9], cz = m[at + 10];
    // M stretches a length by at most the root of the largest eigenvalue of MᵀM. By Gershgorin's theorem, that
    // eigenvalue is at most MᵀM's largest absolute row sum: a, b or c. This holds under shear, and is tight without.
    const ab = Math.abs(ax * bx + ay * by + az * bz);
    const ac = Math.abs(ax * cx + ay * cy + az * cz);
    const bc = Math.abs(bx * cx + by * cy + bz * cz);
    const a = ax * ax + ay * ay + az * az + ab + ac;
    const b = bx * bx + by * by + bz * bz + ab + bc;
    const c = cx * cx + cy * cy + cz * cz + ac + bc;
    // max(a, b) = (a + b + |a - b|) / 2. A branch would be mispredicted half of the time.
    const maxAB = 0.5 * (a + b + Math.abs(a - b));
    const stretch = Math.sqrt(0.5 * (maxAB + c + Math.abs(maxAB - c)));
    this.x = ax * x + bx * y + cx * z + m[at + 12];
    this.y = ay * x + by * y + cy * z + m[at + 13];
    this.z = az * x + bz * y + cz * z + m[at + 14];
    this.radius = stretch * radius;
    this.magnitude = 2 * stretch * magnitude + Math.abs(this.x) + Math.abs(this.y) + Math.abs(this.z);
    return this;
  }

  /**
   * A rough test, without roots: whether the ray's line misses the sphere when that is grown by `inner`, transformed by
   * `m`, and grown by `outer`. False if in doubt.
   */
  isFarFrom({ origin, direction }: Ray, m: Numbers, inner: number, outer: number): boolean {
    const x = m[0] * this.x + m[4] * this.y + m[8] * this.z + m[12] - origin.x;
    const y = m[1] * this.x + m[5] * this.y + m[9] * this.z + m[13] - origin.y;
    const z = m[2] * this.x + m[6] * this.y + m[10] * this.z + m[14] - origin.z;
    // The Frobenius norm bounds the stretch.
    const stretchSq = squares(m[0], m[1], m[2]) + squares(m[4], m[5], m[6]) + squares(m[8], m[9], m[10]);
    const radius = this.radius + inner + RELATIVE_MARGIN * this.magnitude;
    // (a + b + c)² ≤ 3 (a² + b² + c²). The third term is the rounding of the translation.
    const reachSq =
      3 * (stretchSq * radius * radius + outer * outer + RELATIVE_MARGIN ** 2 * squares(m[12], m[13], m[14]));
    const along = x * direction.x + y * direction.y + z * direction.z;
    return ((1 - RELATIVE_MARGIN) * squares(x, y, z) - reachSq) * direction.lengthSq() > along * along;
  }

  /** Whether the ray's line misses the sphere, or the sphere is outside [near, far]. False if in doubt, as for NaN. */
  isMissedBy({ origin, direction }: Ray, near: number, far: number): boolean {
    const x = this.x - origin.x;
    const y = this.y - origin.y;
    const z = this.z - origin.z;
    const radius = this.radius + RELATIVE_MARGIN * (this.magnitude + Math.abs(x) + Math.abs(y) + Math.abs(z));
    const { x: dx, y: dy, z: dz } = direction;
    const lengthSq = dx * dx + dy * dy + dz * dz;
    // The length of (u, v, w) = offset × direction is the centre's distance from the line, times |direction|.
    const u = y * dz - z * dy;
    const v = z * dx - x * dz;
    const w = x * dy - y * dx;
    if (u * u + v * v + w * w > radius * radius * lengthSq) return true;
    const along = (x * dx + y * dy + z * dz) / Math.sqrt(lengthSq);
    return along + radius < Math.max(near, 0) || along - radius > far;
  }
}

/** A sphere around all of a geometry's vertices, drawn or not. Unlike three.js's sphere, it follows `needsUpdate`. */
export class GeometrySphere {
  static readonly #shared = new WeakMap<BufferGeometry, GeometrySphere>();
  readonly #sphere = new BoundingSphere();
  // Most rays stop at this sphere, so it keeps these two at hand, besides the watcher.
  #position: Attribute | undefined;
  #version = -1;
  readonly #positions = new AttributeWatcher();

  private constructor(readonly geometry: BufferGeometry) {}

  static of(geometry: BufferGeometry): GeometrySphere {
    const sphere = GeometrySphere.#shared.get(geometry) ?? new GeometrySphere(geometry);
    GeometrySphere.#shared.set(geometry, sphere);
    return sphere;
  }

  get isCurrent(): boolean {
    const { position } = this.geometry.attributes;
    return position === this.#position && versionOf(position) === this.#version;
  }

  get current(): BoundingSphere {
    if (!this.isCurrent) this.#measure(this.geometry.attributes.position);
    return this.#sphere;
  }

  /** If only some vertices have moved, the sphere keeps its centre, and grows to hold them. */
  #measure(position: Attribute | undefined): void {
    const sphere = this.#sphere;
    const count = Math.floor(position?.count ?? 0);
    const moved = sphere.radius < Infinity ? this.#positions.changes(position, 0, count) : undefined;
    this.#positions.take(position);
    this.#position = position;
    this.#version = versionOf(position);
    if (!position?.array || !(position.itemSize >= 3) || count > MAX_VERTICES) {
      sphere.set(NaN, NaN, NaN, NaN);
      return;
    }
    const values = readPacked(this.geometry, 0, count, moved);
    if (!moved) sphere.set(middleOf(values, 0), middleOf(values, 1), middleOf(values, 2), 0);
    const { x, y, z, radius } = sphere;
    let radiusSq = 0;
    for (let i = 0, end = moved?.length ?? count; i < end; i++) {
      const at = 3 * (moved ? moved[i] : i);
      radiusSq = Math.max(radiusSq, (values[at] - x) ** 2 + (values[at + 1] - y) ** 2 + (values[at + 2] - z) ** 2);
    }
    sphere.set(x, y, z, Math.max(radius, Math.sqrt(radiusSq)));
  }
}

function middleOf(positions: Numbers, axis: number): number {
  let low = Infinity;
  let high = -Infinity;
  for (let i = axis; i < positions.length; i += 3) {
    if (positions[i] < low) low = positions[i];
    if (positions[i] > high) high = positions[i];
  }
  return 0.5 * (low + high);
}
