// Two copies of a model: one stands still, and the other is posed by the user. The first can be sculpted, selected and cut.
import {
  distance,
  type Gap,
  intersections,
  MeshShape,
  type Numbers,
  type Pose,
  raycast,
  SphereShape,
  section,
  select,
  type Vec3,
} from "carom";
import { mergeParts, readModel } from "carom/io";
import type { Mesh } from "../stanford-dragon.js";

/** The vertices that a brush has moved, and triangles that include all of theirs. */
export interface Stroke {
  vertices: Int32Array;
  triangles: Int32Array;
}

export interface Curve {
  kind: "curve";
  /** Of crossing pairs, or of a section's contours. */
  count: number;
  /** Six numbers each. */
  segments: Float64Array;
}

/** Where the two cross, or else their closest points. */
export type Finding = Curve | { kind: "gap"; gap: Gap };

/** Centres a model and scales its longest side to 1. It rounds to f32 last, so a model far from the origin keeps its detail. */
function fitted({ positions, indices }: ReturnType<typeof mergeParts>): Mesh {
  const sides = [0, 1, 2].map((axis) => {
    let low = Infinity;
    let high = -Infinity;
    for (const vertex of indices) {
      low = Math.min(low, positions[3 * vertex + axis]);
      high = Math.max(high, positions[3 * vertex + axis]);
    }
    return { middle: (low + high) / 2, length: high - low };
  });
  const longest = Math.max(...sides.map(({ length }) => length));
  if (longest === 0) throw new Error("All of the model's triangles lie at one point.");
  return { positions: Float32Array.from(positions, (value, i) => (value - sides[i % 3].middle) / longest), indices };
}

const BALL = new SphereShape({ radius: 1 });

export class Lab {
  readonly shape: MeshShape;

  constructor(
    readonly mesh: Mesh,
    readonly warnings: readonly string[] = [],
  ) {
    this.shape = new MeshShape(mesh);
  }

  /** Reads OBJ, STL, PLY, glTF or GLB. A file that cannot be used rejects with the reason. */
  static async open(...file: Parameters<typeof readModel>): Promise<Lab> {
    const model = await readModel(...file);
    const merged = mergeParts(model);
    if (merged.indices.length === 0) throw new Error(["The file has no triangles.", ...model.warnings].join(" "));
    return new Lab(fitted(merged), model.warnings);
  }

  examine(pose: Pose): Finding {
    const second = this.shape.at(pose);
    const { count, segments } = intersections(this.shape, second, { include: ["segments"] });
    const gap = count === 0 ? distance(this.shape, second) : null;
    return gap ? { kind: "gap", gap } : { kind: "curve", count, segments };
  }

  /** Raises a bump where a ray hits, towards the ray's side. Each step costs what it touches. Null for a miss. */
  sculpt(origin: Vec3, direction: Vec3, radius: number, height: number): Stroke | null {
    const hit = raycast(this.shape, origin, direction);
    if (!hit) return null;
    const { point, normal } = hit;
    const brush = BALL.at({ position: point, scale: radius });
    const vertices = select(this.shape, brush, { mode: "vertices" }).ids;
    const triangles = select(this.shape, brush, { mode: "bounds" }).ids;
    const side = Math.sign(normal.reduce((sum, value, axis) => sum + value * (origin[axis] - point[axis]), 0));
    const { positions } = this.mesh;
    for (const vertex of vertices) {
      const away = Math.hypot(...point.map((value, axis) => positions[3 * vertex + axis] - value)) / radius;
      const lift = side * height * (1 - away ** 2) ** 2;
      for (let axis = 0; axis < 3; axis++) positions[3 * vertex + axis] += lift * normal[axis];
    }
    this.shape.update(positions, { vertices });
    return { vertices, triangles };
  }

  /** The triangles that touch a polygon on the screen, which runs from -1 to 1. */
  lasso(viewProjection: Numbers, polygon: Numbers): Int32Array {
    return polygon.length < 6 ? new Int32Array() : select(this.shape, { viewProjection, polygon }).ids;
  }

  cut(plane: Numbers): Curve {
    const { count, offsets, points, closed } = section(this.shape, plane);
    const ends: number[] = [];
    for (let contour = 0; contour < count; contour++) {
      const [first, end] = offsets.subarray(contour, contour + 2);
      for (let from = first; from < (closed[contour] ? end : end - 1); from++) {
        for (const at of [from, from + 1 < end ? from + 1 : first]) ends.push(...points.subarray(3 * at, 3 * at + 3));
      }
    }
    return { kind: "curve", count, segments: Float64Array.from(ends) };
  }
}
