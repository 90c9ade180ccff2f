// The public `Shape`. As a type it is the union of the classes, so that a test of `kind` narrows it.
import type { CompoundShape } from "./compound.js";
import type { BoxShape, CapsuleShape, ConeShape, CylinderShape, HalfSpaceShape, SphereShape } from "./convex.js";
import type { HeightFieldShape } from "./height-field.js";
import type { HullShape } from "./hull.js";
import type { MeshShape } from "./mesh.js";
import type { LinesShape, PointCloudShape } from "./points-and-lines.js";
import { Shape as BaseShape, type Placed } from "./shape.js";
import type { VoxelShape } from "./voxels.js";

/** Geometry in local coordinates. One shape can stand at any number of poses. `kind` tells which class it is. */
export type Shape =
  | SphereShape
  | BoxShape
  | CapsuleShape
  | CylinderShape
  | ConeShape
  | HalfSpaceShape
  | HullShape
  | MeshShape
  | HeightFieldShape
  | PointCloudShape
  | LinesShape
  | VoxelShape
  | CompoundShape;

/** The base class of all shapes, for `instanceof`. */
export const Shape = BaseShape as unknown as abstract new () => Shape;

/** A shape at a pose. A bare shape has the identity pose. */
export type Body = Shape | Placed;

type Union = Shape;
declare module "./shape.js" {
  interface ShapeTypes {
    union: Union;
  }
}
