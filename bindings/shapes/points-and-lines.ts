// The public classes of point clouds and lines. They check arguments, and leave the memory to a VertexStore.

import { MAX_TRIANGLES } from "../../assembly/memory/limits.js";
import { checkIntact, checkObject, checkOptionalSize } from "../runtime/check.js";
import { checkKeys } from "../runtime/keys.js";
import type { Numbers } from "../runtime/types.js";
import { startElementShape } from "./element-shape.js";
import { readElements, updateShape } from "./mesh.js";
import { type MeshSource, VertexStore } from "./mesh-store.js";
import type { UpdateOptions } from "./moved-vertices.js";
import { type Points, readLayout, readVertices, type VertexLayout } from "./points.js";
import { Shape, TRAITS } from "./shape.js";

/** Points or segments between vertices, each grown by one radius. It keeps a copy of the data, which may be empty. */
abstract class VertexShape extends Shape {
  readonly vertexCount: number;
  readonly radius: number;
  readonly #layout: VertexLayout;
  readonly #store: VertexStore;

  /** @internal */
  constructor(kind: "pointCloud" | "lines", data: Points & { indices?: Numbers; radius?: number }) {
    super();
    const isLines = kind === "lines";
    const cornerCount = isLines ? 2 : 1;
    checkKeys(
      "data",
      checkObject("data", data, "positions"),
      isLines ? "indices radius stride offset" : "radius stride offset",
    );
    const radius = checkOptionalSize("radius", data.radius, 0);
    const layout = readLayout(data);
    const vertices = readVertices("positions", data.positions, layout, isLines ? undefined : MAX_TRIANGLES);
    const elements = readElements(isLines ? data.indices : undefined, vertices.count, cornerCount);
    checkIntact("positions", vertices.values, 3 * vertices.count);
    this.vertexCount = vertices.count;
    this.radius = radius;
    this.#layout = layout;
    this.#store = startElementShape(this, kind, (scratch, owned) => {
      const start: MeshSource["start"] = (record, indices) =>
        scratch.kernels.startPointsOrLines(record, indices, cornerCount, radius);
      return new VertexStore(scratch, owned, { layout, vertices, ...elements, volume: "aabb", cornerCount, start });
    });
    this[TRAITS].needsUniformScale = radius > 0;
  }

  /** Moves the vertices to `positions`, in the constructor's layout, as {@link MeshShape.update} does. */
  update(positions: Numbers, options?: UpdateOptions): void {
    updateShape("the shape", this, this.#store, this.#layout, positions, options);
  }
}

/**
 * A solid ball round each point, with a BVH over them. In results, `triangle` is the point's number.
 *
 * The data is copied, may be empty, and may repeat points. Contacts with one normal count as one face, so a cloud that
 * rests on a floor has four. A height field or voxels push it out as a whole. From 65,536 points on, a cloud in f32
 * takes about 28 bytes a point.
 */
export class PointCloudShape extends VertexShape {
  readonly kind = "pointCloud";

  /** `radius` defaults to 0. Above that, a pose needs a uniform scale. */
  constructor(data: Points & { radius?: number }) {
    super("pointCloud", data);
  }
}

/**
 * A solid capsule round each segment, with a BVH over them. In results, `triangle` is the segment's number. A segment
 * may have no length. In all else it is like a {@link PointCloudShape}.
 */
export class LinesShape extends VertexShape {
  readonly kind = "lines";

  /**
   * `indices` has two for each segment. Without it, every two vertices are one. `radius` defaults to 0. Above that, a
   * pose needs a uniform scale.
   */
  constructor(data: Points & { indices?: Numbers; radius?: number }) {
    super("lines", data);
  }
}
