// The contacts that a sliding piece starts with: the deepest one with a body, and with each of its neighbours. Each gives
// a plane that the piece reaches below by some depth. If a triangle or a solid lies behind that plane, and the piece does
// not move into the plane, the piece gets no deeper in it than it already is in the surface. This needs no flat face,
// so it also serves a piece that slides along a convex edge, past the seams that end there.
import { takeContactList } from "../convex/contact-list";
import { gapAlong } from "../convex/piece";
import { minus, orthogonalize, reversed, Vec3, vector } from "../math/vector";
import { BODY_BYTES } from "../memory/records";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { noBody, noNeighbours } from "../mesh/neighbours";
import { ROUGH_ANGLE, SeamContact } from "../mesh/seam-contact";
import { Aabb } from "../shape/aabb";
import { Body } from "../shape/shape";
import { addBodyContacts } from "./contacts";

/** The contacts with any further bodies are left out. */
const MAX_BODIES: u32 = 32;

/** As a Vec3, it is the normal that pushes the piece out. */
@unmanaged
class StartContact extends Vec3 {
  depth: f64;
}

/**
 * Whether a plane that is `gap` from the piece is just reached by the contact's own body, near the contact, or by a
 * neighbour that the contact point lies on.
 */
function isFlush(seam: SeamContact, normal: Vec3, gap: f64): bool {
  const piece = seam.piece;
  const faces = seam.faces;
  const size = piece.coordinateBoundUnder(piece.pose) + piece.radius;
  const slack = faces.ownCrack + ROUGH_ANGLE * size;
  if (gapAlong(piece, seam.other, normal) <= gap + slack) return true;
  faces.radius = size;
  for (faces.start(seam.point, seam.point); faces.next(); ) {
    if (abs(gapAlong(piece, faces.piece, normal) - gap) > slack) continue;
    if (faces.distanceTo(seam.point) <= (faces.isOwn ? size : faces.crack)) return true;
  }
  return false;
}

@unmanaged
export class StartContacts {
  /** The body of the piece that the contacts were found for, or `noBody()`. */
  slider: Body;
  contacts: usize;
  count: u32;

  contact(index: u32): StartContact {
    return changetype<StartContact>(this.contacts + index * offsetof<StartContact>());
  }

  /** Finds the contacts within `margin` of `slider` with the surface of `seam`, unless it has them already. */
  find(slider: Body, seam: SeamContact, margin: f64): StartContacts {
    if (slider === this.slider) return this;
    const neighbours = seam.faces.neighbours;
    // The seam filter restarts `neighbours`, so they are copied first.
    const bodies = takeBytes(MAX_BODIES * BODY_BYTES);
    let end = bodies;
    if (neighbours === noNeighbours()) {
      changetype<Body>(end).copy(seam.faces.ownBody);
      end += BODY_BYTES;
    } else {
      neighbours.start(neighbours, take<Aabb>().setAround(slider).grow(margin), vector(0, 0, 0));
      for (; end < bodies + MAX_BODIES * BODY_BYTES; end += BODY_BYTES) {
        const body = neighbours.next(neighbours);
        if (body === noBody()) break;
        changetype<Body>(end).copy(body);
      }
    }
    this.slider = slider;
    this.count = 0;
    for (let at = bodies; at < end; at += BODY_BYTES) {
      const list = takeContactList(0, 0);
      addBodyContacts(slider, changetype<Body>(at), margin, list, noNeighbours(), neighbours);
      if (list.count === 0) continue;
      const contact = this.contact(this.count++);
      contact.copy(list.isSwapped ? reversed(list.deepestNormal) : list.deepestNormal);
      contact.depth = list.deepest;
    }
    return this;
  }

  /**
   * Whether a piece that translates by `travel` may pass what it touches at the located contact `seam`. That must be
   * flush with the plane, or else a trigger that the piece is deep in would let it through all that is lower.
   */
  allowPassing(seam: SeamContact, travel: Vec3, rounding: f64): bool {
    const faces = seam.faces;
    const top = take<Vec3>();
    const normal = take<Vec3>();
    const roughRise = ROUGH_ANGLE * travel.length();
    for (let i: u32 = 0, mark = scratchMark(); i < this.count; i++, rewind(mark)) {
      const rise = normal.copy(this.contact(i)).dot(travel);
      if (rise < -roughRise) continue;
      // A curved piece's normal is rough. The bound holds for any normal, so take the one along which nothing moves.
      if (rise <= roughRise) orthogonalize(normal, travel).normalize();
      const gap = faces.time * normal.dot(travel) - this.contact(i).depth;
      if (gapAlong(seam.piece, seam.other, normal) < gap - faces.ownCrack - rounding) continue;
      seam.other.support(normal.x, normal.y, normal.z, top);
      if (normal.dot(minus(faces.centre, top)) > faces.ownCrack && isFlush(seam, normal, gap)) return true;
    }
    return false;
  }
}

export function takeStartContacts(): StartContacts {
  const start = take<StartContacts>();
  start.slider = noBody();
  start.contacts = takeBytes(MAX_BODIES * offsetof<StartContact>());
  return start;
}
