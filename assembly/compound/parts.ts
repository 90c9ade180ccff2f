// The children of a compound or a world, as each other's neighbours.
import { Vec3 } from "../math/vector";
import { take } from "../memory/scratch";
import { Neighbours, noBody, noNeighbours } from "../mesh/neighbours";
import { Aabb } from "../shape/aabb";
import { Body } from "../shape/shape";
import { BodyCursor, takeAabbQuery, takeBodyCursor } from "./body-cursor";

@unmanaged
class Parts extends Neighbours {
  cursor: BodyCursor;
}

function startParts(self: Neighbours, bounds: Aabb, sweep: Vec3): void {
  const cursor = changetype<Parts>(self).cursor;
  cursor.query.setSweep(bounds, sweep);
  cursor.start();
}

function nextPart(self: Neighbours): Body {
  const cursor = changetype<Parts>(self).cursor;
  return cursor.next() ? cursor.body : noBody();
}

/** The neighbours of `body`'s children: those that are `given`, or else the children themselves. */
export function takeNeighbours(body: Body, given: Neighbours): Neighbours {
  if (given !== noNeighbours() || !body.shape.isComposite) return given;
  const parts = take<Parts>();
  parts.start = startParts;
  parts.next = nextPart;
  parts.cursor = takeBodyCursor(body, takeAabbQuery());
  return parts;
}
