// Voxels against the mesh of their exposed faces. element-sets.js edits them, and holds them against boxes.
import { subtract } from "../support/vectors.js";
import { isSolidIn, surfaceDataOf } from "../support/voxels.js";
import { MESH_FACTS, someShape } from "./shapes.js";

export function voxelsAgainstMesh(episode) {
  const { random, values } = episode;
  const shape = someShape(episode, "Voxel");
  const place = shape.data.size.map((count) => random.integer(-1, count));
  const isSolid = episode.ask(`${shape.text}.isSolid`, ...place);
  const mesh = episode.make("shape", MESH_FACTS, "new carom.MeshShape", surfaceDataOf(shape.data));
  const pose = values.pose(false);
  const bodies = [shape, mesh].map((each) => episode.make("body", { shape: each }, `${each.text}.at`, pose));
  const [from, to] = [values.point(), values.point()];
  const [found, expected] = bodies.map((body) => [
    episode.confirm("carom.raycastAll", body, from, subtract(to, from)).map((hit) => hit.distance),
    episode.confirm("carom.closestPoint", body, to)?.distance,
    episode.confirm("carom.contains", body, to, { rule: "parity" }),
  ]);
  if (!episode.isPlain) return;
  episode.expect(isSolid === isSolidIn(shape.data, place), "isSolid differs from the grid", place);
  episode.expectSame(found, expected, "voxels differ from the mesh of their faces");
}
