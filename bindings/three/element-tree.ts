// A BVH over the points, segments or instances of a three.js object, which narrows them down to those near a ray.
//
// It may lag behind the object. Elements that it does not hold as they are now are tried one by one, and it catches up
// once those tries have cost about as much as a refit. So an object that changes all over between one ray and the next
// costs no more than it would without a BVH, and one that grows is not rebuilt for each new element.
import { Matrix4, Ray, type Raycaster, Vector3 } from "three";
import { CaromError } from "../runtime/error.js";
import { recordOf } from "../runtime/handle.js";
import { collectList } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import type { LinesShape, PointCloudShape } from "../shapes/points-and-lines.js";

export type Elements = PointCloudShape | LinesShape;

/** Up to this many elements are quicker to try than to look up. */
export const FEW_ELEMENTS = 32;
/** The BVH catches up once every element could have been tried this often. */
const TRIES_PER_REFIT = 4;
/** Covers the rounding error of a ray in an object's frame, which is under 2^-46 of the terms that it is summed from. */
const RELATIVE_MARGIN = 2 ** -44;

const inverse = new Matrix4();
const step = new Vector3();

/** A Raycaster's ray in an object's frame, as three.js maps it there. */
export class LocalRay extends Ray {
  near = 0;
  far = 0;
  /** A bound on how far rounding has moved it. */
  slack = 0;

  /** Returns false if there is no such ray, as for a singular matrix or a ray without a direction. */
  map({ ray, near, far }: Raycaster, matrixWorld: Matrix4): boolean {
    const m = matrixWorld.elements;
    const n = inverse.copy(matrixWorld).invert().elements;
    const { x, y, z } = this.copy(ray).applyMatrix4(inverse).direction;
    let gain = 0;
    let stretch = 0;
    for (let i = 0; i < 11; i++) {
      gain += Math.abs(n[i]);
      stretch += Math.abs(m[i]);
    }
    const size = ray.origin.manhattanLength() + step.setFromMatrixPosition(matrixWorld).manhattanLength();
    // The inverse's own error grows with the condition number, gain × stretch.
    this.slack = RELATIVE_MARGIN * gain * (size + stretch * this.origin.manhattanLength());
    const speed = step
      .set(m[0] * x + m[4] * y + m[8] * z, m[1] * x + m[5] * y + m[9] * z, m[2] * x + m[6] * y + m[10] * z)
      .length();
    this.near = Math.max(0, near / speed - this.slack);
    this.far = far / speed + this.slack;
    const isAffine = m[3] === 0 && m[7] === 0 && m[11] === 0 && m[15] === 1;
    return isAffine && speed > 0 && this.slack + this.near < Infinity && !Number.isNaN(this.far);
  }
}

export interface ElementSource {
  /** Whether a segment stands for the box that it spans. */
  readonly areBoxes: boolean;
  /** A shape whose element 0 is the object's element `first`, and so on up to just before `end`. */
  build(first: number, end: number): Elements;
  /** The vertices for that shape's `update`. With `vertices`, only those need be right. */
  readVertices(vertices?: number[]): Numbers;
}

export class ElementTree {
  #shape: Elements | undefined;
  /** The elements that the shape has. */
  #first = 0;
  #end = 0;
  /** Whether they have moved since the shape was fitted. */
  #isStale = false;
  /** The elements that were tried one by one since they all moved. -Infinity once carom has refused them. */
  #tries = 0;

  constructor(private readonly source: ElementSource) {}

  get #isCurrent(): boolean {
    return this.#shape !== undefined && !this.#isStale;
  }

  /** Whether it has a BVH, and the elements have all moved since that was fitted. */
  get lags(): boolean {
    return this.#shape !== undefined && this.#isStale;
  }

  /** Frees the shape. Call it too when the elements have become other ones. */
  clear(): void {
    this.#shape?.dispose();
    this.#shape = undefined;
    this.#first = this.#end = this.#tries = 0;
  }

  /** Call it when the shape's `vertices` have moved, or without them, when any may have. */
  moved(vertices?: number[]): void {
    if (!vertices) this.#isStale = true;
    if (!vertices || this.#tries < 0) this.#tries = 0;
    if (!vertices?.length || !this.#isCurrent) return;
    this.#tryTo(() => this.#shape?.update(this.source.readVertices(vertices), { vertices }));
  }

  /** Makes the BVH hold the elements from `first` to just before `end` as they are now. */
  catchUp(first: number, end: number): void {
    this.#tries = 0;
    this.#tryTo(() => {
      if (this.#shape && first >= this.#first && end <= this.#end) this.#shape.update(this.source.readVertices());
      else if (end - first > FEW_ELEMENTS) {
        this.clear();
        this.#shape = this.source.build(first, end);
        this.#first = first;
        this.#end = end;
      } else this.clear();
      this.#isStale = false;
    });
  }

  /** Elements that carom refuses, as for a NaN, are tried one by one until they change. */
  #tryTo(job: () => void): void {
    try {
      job();
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
      this.clear();
      this.#tries = -Infinity;
    }
  }

  /**
   * Visits those of the elements from `first` to just before `end` that may be within `radius` of the ray, in order.
   * With `isNearestOnly`, it may leave out those that cannot be the first such. `scan` does so for a span of
   * elements that the BVH lacks.
   */
  forEachNear(
    ray: LocalRay,
    radius: number,
    isNearestOnly: boolean,
    first: number,
    end: number,
    visit: (element: number) => void,
    scan = (from: number, to: number): void => {
      for (let element = from; element < to; element++) visit(element);
    },
  ): void {
    if (end - first > FEW_ELEMENTS && this.#tries > TRIES_PER_REFIT * (end - first)) this.catchUp(first, end);
    const from = this.#isCurrent ? Math.min(Math.max(first, this.#first), end) : end;
    const to = Math.max(from, Math.min(end, this.#end));
    this.#tries += Math.max(0, end - first - (to - from));
    scan(first, from);
    if (to > from) for (const id of this.#listNear(ray, radius, isNearestOnly, from, to)) visit(this.#first + id);
    scan(to, end);
  }

  #listNear(ray: LocalRay, radius: number, isNearestOnly: boolean, from: number, to: number): number[] {
    const { origin, direction, slack, near, far } = ray;
    return call((scratch, kernels) => {
      const input = scratch.putVector(scratch.reserveSlots(6), "origin", origin, Number.MAX_VALUE);
      scratch.putVector(input + 3 * Float64Array.BYTES_PER_ELEMENT, "direction", direction);
      const record = recordOf("the shape", this.#shape as Elements);
      const [first, end] = [from - this.#first, to - this.#first];
      const [areBoxes, isNearest] = [Number(this.source.areBoxes), Number(isNearestOnly)];
      const fill = (ids: number, capacity: number): number =>
        kernels.listElementsNearRay(
          record,
          input,
          radius,
          slack,
          near,
          far,
          first,
          end,
          areBoxes,
          isNearest,
          ids,
          capacity,
        );
      const { entries, count } = collectList(scratch, "hits", fill, Uint32Array.BYTES_PER_ELEMENT);
      const { u32 } = scratch.heap;
      const at = entries >>> 2;
      if (count > 1) u32.subarray(at, at + count).sort();
      const ids: number[] = [];
      for (let i = 0; i < count; i++) ids.push(u32[at + i]);
      return ids;
    });
  }
}
