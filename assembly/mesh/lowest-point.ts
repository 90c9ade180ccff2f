// The point of a convex piece that lies deepest below a flat surface. Its depth is what the uncut surface would report,
// provided that the surface has a face right over it.
import { ContactList } from "../convex/contact-list";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { greater } from "../math/scalar";
import { cross, minus, perpendicularTo, plusScaled, reversed, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { noMesh } from "./face-cursor";
import { SeamContact } from "./seam-contact";

/** Writes the projection of the piece's lowest point on to a plane, and returns the depth of that point. */
function projectLowestPoint(contact: SeamContact, normal: Vec3, planePoint: Vec3, projected: Vec3): f64 {
  contact.piece.support(-normal.x, -normal.y, -normal.z, projected);
  const height = normal.dot(minus(projected, planePoint));
  projected.addScaled(normal, -height);
  return contact.piece.radius - height;
}

/**
 * A piece that leans may have its lowest point under a face that it does not touch, and which so gives no contact.
 * This adds that point, for a measured pair whose normal was replaced by the surface's `normal`.
 */
export function addLowestPoint(
  contact: SeamContact,
  gap: ConvexDistance,
  isReversed: bool,
  normal: Vec3,
  list: ContactList,
): void {
  const mark = scratchMark();
  const faces = contact.faces;
  const top = take<Vec3>();
  const projected = take<Vec3>();
  contact.loadAtRest(gap, isReversed);
  contact.other.support(normal.x, normal.y, normal.z, top);
  const depth = projectLowestPoint(contact, normal, top, projected);
  if (
    depth > 0 &&
    contact.hasFaceAt(projected, normal) &&
    takeConvexDistance().measure(contact.piece, faces.piece) > contact.error
  ) {
    if (faces.isOwn && faces.ownMesh !== noMesh()) list.triangle = faces.id;
    if (isReversed) list.add(projected, reversed(normal), depth, 0);
    else list.add(projected.addScaled(normal, -depth), normal, depth, 0);
  }
  rewind(mark);
}

/** Whether the plane through the contact point has surface round the piece's lowest point, as far as that is deep. */
export function isClearOfBoundary(contact: SeamContact, normal: Vec3): bool {
  const projected = take<Vec3>();
  const depth = greater(0, projectLowestPoint(contact, normal, contact.point, projected));
  let way = perpendicularTo(normal);
  for (let side = 0; side < 4; side++, way = cross(normal, way)) {
    if (!contact.hasFaceAt(plusScaled(projected, way, depth), normal)) return false;
  }
  return true;
}
