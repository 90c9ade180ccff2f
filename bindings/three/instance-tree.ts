// The tree over the instances of an InstancedMesh or a BatchedMesh. It holds their AABBs in the mesh's own frame.
//
// three.js's Raycaster sees an edit to an instance at once, but `setMatrixAt` and its kin leave no trace of which one
// it was. So the mesh gets methods of its own that note that, and then call the ones that it had.
import { type BatchedMesh, type InstancedMesh, Matrix4, type Raycaster } from "three";
import { newArray } from "../runtime/check.js";
import type { Numbers, Vec3 } from "../runtime/types.js";
import { LinesShape } from "../shapes/points-and-lines.js";
import { type ElementSource, ElementTree, FEW_ELEMENTS, LocalRay } from "./element-tree.js";
import { defineMethod } from "./update-ranges.js";

export type Bounds = { min: Vec3; max: Vec3 };

/** Covers the rounding of an AABB's corners, which is under 2^-50 of the terms that they are summed from. */
const RELATIVE_MARGIN = 2 ** -48;
/** Once more than one instance in this many has been edited, the list of them is given up. */
const MAX_SHARE = 8;

const matrix = new Matrix4();
const ray = new LocalRay();

/** After each call of one of the methods, `note` gets the id that it concerns. Returns the undo. */
export function watchEdits(
  mesh: InstancedMesh | BatchedMesh,
  names: string[],
  note: (id: number, name: string) => void,
  before?: () => void,
): () => void {
  const methods = mesh as unknown as Record<string, (...values: unknown[]) => unknown>;
  let isWatching = true;
  const undos = names.map((name) => {
    const own = Object.getOwnPropertyDescriptor(mesh, name);
    const method = methods[name];
    function wrapper(this: unknown, ...values: unknown[]): unknown {
      const isNoted = isWatching && this === mesh;
      if (isNoted) before?.();
      const result = method.apply(this, values);
      if (isNoted) note((name === "addInstance" ? result : values[0]) as number, name);
      return result;
    }
    defineMethod(mesh, name, wrapper);
    return () => methods[name] === wrapper && (own ? Object.defineProperty(mesh, name, own) : delete methods[name]);
  });
  return () => {
    isWatching = false;
    for (const undo of undos) undo();
  };
}

export class InstanceTree implements ElementSource {
  readonly areBoxes = true;
  readonly #tree = new ElementTree(this);
  /** The lowest and the highest corner of each instance's AABB. */
  #corners = new Float64Array();
  /** The instances that have been edited since the last ray, or undefined if any may have been. */
  #edited: number[] | undefined = [];

  /** `boundsOf` gives those of an instance's geometry, or undefined for an id that is not in use. */
  constructor(
    private readonly mesh: InstancedMesh | BatchedMesh,
    private readonly boundsOf: (id: number) => Bounds | undefined,
  ) {}

  /** Without an id, any instance may have changed. */
  edited(id?: number): void {
    const limit = FEW_ELEMENTS + this.#corners.length / 6 / MAX_SHARE;
    if (id === undefined || (this.#edited?.push(id) ?? 0) > limit) this.#edited = undefined;
  }

  catchUp(count: number): void {
    this.#edited = [];
    this.#tree.catchUp(0, count);
  }

  clear(): void {
    this.#tree.clear();
  }

  /** Visits, in order, those of the first `count` instances that the ray may hit. */
  forEachNear(raycaster: Raycaster, count: number, visit: (id: number) => void): void {
    const edited = this.#edited;
    if (edited?.length !== 0) {
      this.#edited = [];
      this.#tree.moved(edited?.flatMap((id) => (id >= 0 && 6 * id < this.#corners.length ? [2 * id, 2 * id + 1] : [])));
    }
    if (count > FEW_ELEMENTS && ray.map(raycaster, this.mesh.matrixWorld))
      this.#tree.forEachNear(ray, 0, false, 0, count, visit);
    else for (let id = 0; id < count; id++) visit(id);
  }

  build(_: number, count: number): LinesShape {
    this.#corners = newArray(Float64Array, 6 * count);
    return new LinesShape({ positions: this.readVertices() });
  }

  readVertices(vertices?: number[]): Numbers {
    if (vertices) for (let i = 0; i < vertices.length; i += 2) this.#measure(vertices[i] / 2);
    else for (let id = 0; 6 * id < this.#corners.length; id++) this.#measure(id);
    return this.#corners;
  }

  /** Arvo's transformed AABB. An id that is not in use keeps the AABB that it had. */
  #measure(id: number): void {
    const bounds = this.boundsOf(id);
    if (!bounds) return;
    const { min, max } = bounds;
    this.mesh.getMatrixAt(id, matrix);
    const m = matrix.elements;
    for (let row = 0; row < 3; row++) {
      let centre = m[12 + row];
      let half = RELATIVE_MARGIN * Math.abs(centre);
      for (let axis = 0; axis < 3; axis++) {
        const low = m[4 * axis + row] * min[axis];
        const high = m[4 * axis + row] * max[axis];
        centre += 0.5 * (low + high);
        half += 0.5 * Math.abs(high - low) + RELATIVE_MARGIN * Math.abs(low + high);
      }
      this.#corners[6 * id + row] = centre - half;
      this.#corners[6 * id + 3 + row] = centre + half;
    }
  }
}
