// The state of a character during one move, and the operations that all stages share: a sweep, one round of collide
// and slide, and the search for ground. move.ts has the stages.
import { Level } from "#space/level";
import { greater } from "../math/scalar";
import { plusScaled, times, Vec3 } from "../math/vector";
import { rewind, scratchMark } from "../memory/scratch";
import { takeLedge } from "./ledge";
import { ContactPlanes, GRAZING } from "./planes";
import { CharacterSettings } from "./settings";
import { Surface, SurfaceList } from "./surface";

/** A plane that is hit twice had an inexact normal, so this fraction of the motion is turned away from it. */
const REBOUND: f64 = 1e-3;
/** A contact whose normal points up by less than this sine is a wall's, and not that of a step's edge. */
const MIN_EDGE_RISE: f64 = 1e-7;

@unmanaged
export class Controller {
  settings: CharacterSettings;
  level: Level;
  position: Vec3;
  /** What the last sweep hit. */
  hit: Surface;
  planes: ContactPlanes;
  /** Whether the last plane that `pressOn` got was there already. */
  rebounds: bool;
  contacts: SurfaceList;
  /** All that has stopped or turned the character. */
  hits: SurfaceList;
  /** What it stands on if it `isGrounded`, and otherwise what it last stood on. */
  ground: Surface;
  isGrounded: bool;
  /** Whether that is a wedge, whose point may lie anywhere up the character's side. */
  isWedged: bool;

  /** Moves until the gap to something closes to `gap`. Returns the fraction that it moved, or Infinity for no hit. */
  sweep(displacement: Vec3, gap: f64): f64 {
    const mark = scratchMark();
    const time = this.level.sweep(this.position, displacement, gap, this.hit);
    this.position.copy(plusScaled(this.position, displacement, Math.min(time, 1)));
    rewind(mark);
    return time;
  }

  /** Moves by what the planes leave of `desired`. At a hit it returns true, and cuts `desired` to what is left. */
  advance(desired: Vec3): bool {
    let motion = this.planes.clip(desired, GRAZING);
    if (this.rebounds) motion = plusScaled(times(motion, 1 - REBOUND), this.hit, REBOUND * motion.length());
    this.rebounds = false;
    if (motion.maxAbs() === 0) return false;
    const time = this.sweep(motion, this.settings.skin);
    if (time > 1) return false;
    // After a move longer than the skin, the earlier planes no longer apply.
    if (time * motion.length() > this.settings.skin) this.planes.count = 0;
    desired.copy(times(desired, 1 - time));
    return true;
  }

  pressOn(normal: Vec3): void {
    this.rebounds = !this.planes.add(normal);
  }

  releasePlanes(): void {
    this.planes.count = 0;
    this.rebounds = false;
  }

  /** The height along `up` of the ground under the character: where it touches that, or else a skin below its foot. */
  groundHeight(): f64 {
    const settings = this.settings;
    return greater(
      settings.up.dot(this.position) - settings.footDepth - settings.skin,
      this.isWedged ? -Infinity : settings.up.dot(this.ground.point),
    );
  }

  /** Takes a contact as the ground, with the normal to report for it. Returns true. */
  standOn(contact: Surface, normal: Vec3): bool {
    this.ground.assign(contact).copy(normal);
    this.isGrounded = true;
    this.isWedged = false;
    return true;
  }

  /** Takes a contact as the ground if the planes together hold the character up. */
  tryStandingInWedge(contact: Surface): bool {
    if (!this.planes.isWedge()) return false;
    this.standOn(contact, this.settings.up);
    this.isWedged = true;
    return true;
  }

  /** Takes a steep contact as the ground if it belongs to a step, as a round foot's does halfway up one. */
  tryStandingOnStep(contact: Surface): bool {
    const settings = this.settings;
    if (contact.dot(settings.up) < MIN_EDGE_RISE || settings.stepHeight === 0) return false;
    const mark = scratchMark();
    const ledge = takeLedge(this.level, contact);
    const stands =
      ledge.findTread(settings.stepHeight - ledge.findFloor()) >= 0 && this.standOn(contact, ledge.treadNormal);
    rewind(mark);
    return stands;
  }

  findContacts(): void {
    const mark = scratchMark();
    this.contacts.count = 0;
    this.level.findContacts(this.position, this.contacts);
    rewind(mark);
  }

  /**
   * Looks among the contacts for the most nearly level walkable one. Failing that, and unless the character is known to
   * be grounded, it looks for a step, and then for a wedge. Returns `isGrounded`.
   */
  findGround(): bool {
    const contacts = this.contacts;
    const up = this.settings.up;
    let flattest: f64 = 0;
    for (let i: u32 = 0; i < contacts.count; i++) {
      const contact = contacts.at(i);
      if (!this.settings.isWalkable(contact) || contact.dot(up) <= flattest) continue;
      flattest = contact.dot(up);
      this.standOn(contact, contact);
    }
    this.releasePlanes();
    for (let i: u32 = 0; i < contacts.count && !this.isGrounded; i++) {
      this.planes.add(contacts.at(i));
      if (!this.tryStandingOnStep(contacts.at(i))) this.tryStandingInWedge(contacts.at(i));
    }
    return this.isGrounded;
  }
}
