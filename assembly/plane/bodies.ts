// The walk that hands out a target's bodies.
import { take } from "../memory/scratch";
import { Body } from "./shape";

@unmanaged
export class Bodies {
  velocityX: f64;
  velocityY: f64;
  bound: f64;
  byDistance: bool;
  body: Body;
  isPending: bool;

  setBox(minX: f64, minY: f64, maxX: f64, maxY: f64): void {}

  start(): void {
    this.isPending = true;
  }

  next(): bool {
    const isPending = this.isPending;
    this.isPending = false;
    return isPending;
  }
}

export function takeBodies(target: Body): Bodies {
  const bodies = take<Bodies>();
  bodies.body = target;
  return bodies;
}
