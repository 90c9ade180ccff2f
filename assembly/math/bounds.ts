// The two corners of an AABB in f64, with which the records of shapes and of trees start.
import { greater, lesser } from "./scalar";
import { Vec3 } from "./vector";

@unmanaged
export class Bounds {
  minX: f64;
  minY: f64;
  minZ: f64;
  maxX: f64;
  maxY: f64;
  maxZ: f64;

  get min(): Vec3 {
    return changetype<Vec3>(this);
  }

  get max(): Vec3 {
    return changetype<Vec3>(changetype<usize>(this) + offsetof<Bounds>("maxX"));
  }

  include(point: Vec3): void {
    for (let axis: u32 = 0; axis < 3; axis++) {
      this.min.setAt(axis, lesser(this.min.at(axis), point.at(axis)));
      this.max.setAt(axis, greater(this.max.at(axis), point.at(axis)));
    }
  }
}
