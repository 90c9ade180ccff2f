// Two copies of a model: one stands still, and the other is posed by the user.
import { distance, type Gap, intersections, MeshShape, type Pose } from "carom";
import { mergeParts, readModel } from "carom/io";
import type { Mesh } from "../stanford-dragon.js";

/** Where the two cross, as six numbers a segment, or else their closest points. */
export type Finding = { kind: "curve"; count: number; segments: Float64Array } | { kind: "gap"; gap: Gap };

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
}
