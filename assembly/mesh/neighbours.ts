// The bodies that form one surface with a body: the other parts of its compound, or other bodies of its world. The
// seam filter lies below the code that knows those, so it reaches them through two functions.
import { Vec3 } from "../math/vector";
import { Aabb } from "../shape/aabb";
import { Body } from "../shape/shape";

@unmanaged
export class Neighbours {
  /** Restarts on the bodies whose AABBs, at time 0, overlap `bounds` anywhere on its way as it moves by `sweep`. */
  start: (self: Neighbours, bounds: Aabb, sweep: Vec3) => void;
  /** The next of them, or `noBody()`. None is a composite. The body itself is among them. */
  next: (self: Neighbours) => Body;
}

export function noNeighbours(): Neighbours {
  return changetype<Neighbours>(0);
}

export function noBody(): Body {
  return changetype<Body>(0);
}
