import { isArrayLike, isObject } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import { STATE } from "../runtime/handle.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import { buildMesh, readTriangles } from "./mesh-build.js";
import { type Layout, type Points, readLayout, readVertices, type Vertices, withVertices } from "./points.js";
import { recordOf, Shape } from "./shape.js";

export interface MeshData extends Points {
  /** Three for each triangle. Without them, every three vertices are a triangle. Unused vertices take no part. */
  indices?: Numbers;
}

/** A two-sided surface of triangles, with a tree over them. It keeps a copy of the data, which may be empty. */
export class MeshShape extends Shape {
  readonly kind = "mesh";
  readonly triangleCount: number;
  readonly vertexCount: number;
  readonly #layout: Layout;

  constructor(data: MeshData) {
    super();
    if (!isObject(data) || isArrayLike(data)) throw invalid("data", "an object with positions", data);
    this.#layout = readLayout(data);
    const vertices = readVertices("positions", data.positions, this.#layout);
    const triangles = readTriangles(data.indices, vertices.count);
    this.vertexCount = vertices.count;
    this.triangleCount = triangles.count;
    try {
      this[STATE].record = buildMesh(this[STATE].holdings, vertices, triangles);
    } catch (error) {
      this[STATE].holdings.release();
      throw error;
    }
  }

  /** The mesh over time 0 to 1, while each vertex moves on a line to `endPositions`, in the constructor's layout. */
  deforming(endPositions: Numbers): Deformation {
    const end = this.#readMoved("endPositions", endPositions);
    if (end.values === endPositions) end.values = end.values.slice();
    call((scratch) => withVertices(scratch, recordOf("the mesh", this), end));
    return Deformation.create(this, end);
  }

  #readMoved(name: string, positions: Numbers): Vertices {
    const vertices = readVertices(name, positions, this.#layout);
    if (vertices.count === this.vertexCount) return vertices;
    throw invalid(`the number of vertices in ${name}`, `the mesh's, ${this.vertexCount}`, vertices.count);
  }
}

/** A mesh whose vertices move over a step, from {@link MeshShape.deforming}. It keeps a copy of where they end. */
export class Deformation {
  readonly mesh: MeshShape;
  readonly #end: Vertices;

  private constructor(mesh: MeshShape, end: Vertices) {
    this.mesh = mesh;
    this.#end = end;
  }

  /** @internal */
  static create(mesh: MeshShape, end: Vertices): Deformation {
    return new Deformation(mesh, end);
  }

  /** @internal */
  get [STATE](): Vertices {
    return this.#end;
  }
}
