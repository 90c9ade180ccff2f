// The contacts that a query collects. The list fills its buffer and then only counts, so the caller can retry.
// 1. `add` records the contacts of one pair of bodies, relative to the pair's origin, a world point near them.
// 2. `finishPair` groups them by normal, cuts each group (a manifold) to at most four (manifold-reduction.ts),
//    and moves them to world space.
// 3. `finish` makes the ids unique, and sorts by depth.
// `addWholeManifold` does all three at once for the commonest manifold: up to four points, with one normal.
import { greater } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { entryAt, orderedBits, sortEntries } from "../memory/list";
import * as results from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { setSlot } from "../memory/slots";
import { writeWhere } from "../shape/report";
import { Body } from "../shape/shape";
import { CONTACT_BYTES, Contact, IndexedContacts } from "./contact";
import { hashCode } from "./facet";
import { MANIFOLD_POINT_BYTES, ManifoldPoint, ManifoldPoints } from "./manifold-points";
import { reduceManifold } from "./manifold-reduction";

/** Normals that round to the same multiples of 1 / this belong to one manifold. */
const NORMAL_STEPS: f64 = 1000;

/** A hash of 30 bits. @inline */
function contactId(code: u32, pairCode: u32): u32 {
  return hashCode(code + pairCode) >> 2;
}

/** The rounded normal as one integer. Each coordinate becomes 0 to 2 × NORMAL_STEPS, which fits 11 bits. */
function normalKey(normal: Vec3): u64 {
  let key: u64 = 0;
  for (let axis: u32 = 0; axis < 3; axis++) key = (key << 11) | u64(i32(NORMAL_STEPS * (normal.at(axis) + 1) + 0.5));
  return key;
}

@unmanaged
export class ContactList extends IndexedContacts {
  /** A second record for each contact, to sort with. `entries` has room for two each. */
  spare: usize;
  capacity: u32;
  count: u32;
  /** The largest that `count` has been: the capacity that a retry needs. */
  needed: u32;
  /** The greatest depth so far, even beyond the capacity, and its normal as `add` got it. */
  deepest: f64;
  deepestNormal: Vec3;
  /** The longest move of A that takes a body out of a height field (narrowphase/field-contacts.ts), or zero. */
  lift: Vec3;
  /** Set when a body is found sunk in voxels or a height field, so that its contacts may depend on far elements. */
  isSunken: bool;
  // The current pair: its bodies (`first` is B if `isSwapped`), the triangle of `second` or -1, and its origin.
  first: Body;
  second: Body;
  isSwapped: bool;
  triangle: i32;
  origin: Vec3;
  // The range that `addWholeManifold` wrote last, unless `add` has come since.
  finishedStart: u32;
  finishedEnd: u32;

  /** @inline */
  get pairCode(): u32 {
    return hashCode(u32(this.first.part) + hashCode(u32(this.second.part) + hashCode(this.triangle)));
  }

  /** Whether steps 2 and 3 have nothing to do from `start` on. @inline */
  isFinished(start: u32): bool {
    return this.needed > this.capacity || (start === this.finishedStart && this.count === this.finishedEnd);
  }

  /** The point is on body `first`, which the normal pushes out. `code` hashes the point's corner or two edges. */
  add(point: Vec3, normal: Vec3, depth: f64, code: u32): void {
    if (depth > this.deepest) this.deepestNormal.copy(normal);
    this.deepest = greater(this.deepest, depth);
    this.needed = max(this.needed, ++this.count);
    if (this.count > this.capacity) return;
    const contact = this.contact(this.count - 1);
    const record = changetype<usize>(contact);
    this.finishedEnd = 0;
    contact.point.copy(point);
    contact.normal.copy(normal);
    // Adding 0 turns -0 into 0.
    setSlot(record, results.CONTACT_DEPTH, depth + 0);
    setSlot(record, results.CONTACT_ID, f64(i32(contactId(code, this.pairCode))));
    writeWhere(record, this.isSwapped ? results.CONTACT_B : results.CONTACT_A, this.first, -1);
    writeWhere(record, this.isSwapped ? results.CONTACT_A : results.CONTACT_B, this.second, this.triangle);
  }

  /** Says that the contacts from `start` on are on one element of `first`, and makes their ids depend on which. */
  setFirstElement(start: u32, id: u32): void {
    for (let i = start; i < min(this.count, this.capacity); i++) {
      const record = changetype<usize>(this.contact(i));
      setSlot(record, results.CONTACT_ID, f64(i32(contactId(this.contact(i).id, hashCode(id)))));
      writeWhere(record, this.isSwapped ? results.CONTACT_B : results.CONTACT_A, this.first, id);
    }
  }

  /** `add` for each point. */
  addEach(manifold: ManifoldPoints, normal: Vec3): void {
    for (let i: u32 = 0; i < manifold.count; i++) {
      const point = manifold.point(i);
      this.add(point, normal, point.depth, point.code);
    }
  }

  /**
   * Steps 1 to 3 for all of a pair's contacts, which writes each record once and in its place. Returns false, and adds
   * nothing, unless there is room and they need no reduction: up to four, of distinct ids, and more than `error` apart.
   */
  addWholeManifold(manifold: ManifoldPoints, normal: Vec3, error: f64): bool {
    const points = manifold.points;
    const count = manifold.count;
    const start = this.count;
    if (count > 4 || start + count > this.capacity) return false;
    const pairCode = this.pairCode;
    const end = points + count * MANIFOLD_POINT_BYTES;
    for (let at = points; at < end; at += MANIFOLD_POINT_BYTES) {
      const late = changetype<ManifoldPoint>(at);
      const id = contactId(late.code, pairCode);
      let rank: u32 = 0;
      for (let before = points; before < at; before += MANIFOLD_POINT_BYTES) {
        const early = changetype<ManifoldPoint>(before);
        const near = u32(abs(early.x - late.x) <= error) & u32(abs(early.y - late.y) <= error);
        if ((near & u32(abs(early.z - late.z) <= error)) | u32(early.id === id)) return false;
        // The order is unpredictable, so this has no branch.
        const precedes = u32(early.depth > late.depth) | (u32(early.depth === late.depth) & u32(early.id < id));
        rank += precedes;
        early.rank += precedes ^ 1;
      }
      late.id = id;
      late.rank = rank;
    }
    const isSwapped = this.isSwapped;
    const sign: f64 = 1 - 2 * f64(isSwapped);
    const a = select(this.second, this.first, isSwapped);
    const b = select(this.first, this.second, isSwapped);
    const ofFirst = select(results.CONTACT_POINT_B, results.CONTACT_POINT_A, isSwapped);
    const ofSecond = results.CONTACT_POINT_A + results.CONTACT_POINT_B - ofFirst;
    const origin = this.origin;
    for (let at = points; at < end; at += MANIFOLD_POINT_BYTES) {
      const from = changetype<ManifoldPoint>(at);
      const contact = this.contact(start + from.rank);
      const record = changetype<usize>(contact);
      const depth = from.depth + 0;
      contact.vectorAt(ofFirst).set(from.x + origin.x, from.y + origin.y, from.z + origin.z);
      const x = from.x + normal.x * depth + origin.x;
      contact.vectorAt(ofSecond).set(x, from.y + normal.y * depth + origin.y, from.z + normal.z * depth + origin.z);
      contact.normal.set(sign * normal.x + 0, sign * normal.y + 0, sign * normal.z + 0);
      setSlot(record, results.CONTACT_DEPTH, depth);
      setSlot(record, results.CONTACT_ID, f64(i32(from.id)));
      writeWhere(record, results.CONTACT_A, a, -1);
      writeWhere(record, results.CONTACT_B, b, -1);
    }
    const deepest = this.contact(start).depth;
    if (deepest > this.deepest) this.deepestNormal.copy(normal);
    this.deepest = greater(this.deepest, deepest);
    this.finishedStart = start;
    this.finishedEnd = this.count = start + count;
    this.needed = max(this.needed, this.count);
    return true;
  }

  sort(count: u32): void {
    sortEntries(this.entries, count, this.entries + this.capacity * results.LIST_ENTRY_BYTES);
  }

  /** Gives a contact both its points, in the world, for A and B as the caller gave them. */
  toWorld(contact: Contact): Contact {
    const normal = contact.normal;
    const other = contact.vectorAt(results.CONTACT_POINT_B).copy(contact.point);
    (this.isSwapped ? contact.point : other).addScaled(normal, contact.depth);
    contact.point.addScaled(this.origin, 1);
    other.addScaled(this.origin, 1);
    const sign: f64 = this.isSwapped ? -1 : 1;
    normal.set(sign * normal.x + 0, sign * normal.y + 0, sign * normal.z + 0);
    return contact;
  }

  /** Step 2, for the contacts from `start` on. Points within `error` of each other count as one. */
  finishPair(start: u32, error: f64): void {
    if (this.isFinished(start)) return;
    const count = this.count - start;
    if (count === 1) this.toWorld(this.contact(start));
    if (count < 2) return;
    for (let i: u32 = 0; i < count; i++) {
      const contact = this.contact(start + i);
      // Sorted by normal, and then by the id in the low 30 bits.
      entryAt(this.entries, i).key = (normalKey(contact.normal) << 30) | u64(contact.id);
      entryAt(this.entries, i).first = start + i;
    }
    this.sort(count);
    const mark = scratchMark();
    let kept: u32 = 0;
    for (let from: u32 = 0, to: u32 = 1; from < count; from = to++) {
      while (to < count && entryAt(this.entries, to).key >> 30 === entryAt(this.entries, from).key >> 30) to++;
      const end = to === from + 1 ? to : reduceManifold(this, from, to, error);
      for (let i = from; i < end; i++) this.toWorld(this.listed(i)).copyTo(this.spare + kept++ * CONTACT_BYTES);
      rewind(mark);
    }
    this.count = start;
    this.appendFinished(this.spare, kept);
  }

  /** Appends contacts that have already been through `finishPair`. */
  appendFinished(records: usize, count: u32): void {
    for (let i: u32 = 0; i < count; i++) {
      this.needed = max(this.needed, ++this.count);
      if (this.count <= this.capacity)
        changetype<Contact>(records + i * CONTACT_BYTES).copyTo(changetype<usize>(this.contact(this.count - 1)));
    }
  }

  /** Step 3. Makes the ids of the contacts from `start` on unique for each body, and puts the deepest first. */
  finish(start: u32): void {
    const count = this.count - start;
    if (this.isFinished(start) || count < 2) return;
    for (let i: u32 = 0; i < count; i++) {
      entryAt(this.entries, i).key = (u64(i64(this.contact(start + i).body + 1)) << 32) | this.contact(start + i).id;
      entryAt(this.entries, i).first = start + i;
    }
    this.sort(count);
    // In order of body and id, a repeated id takes the next free one. Two stable sorts then order equal depths
    // by body, triangle and id.
    for (let i: u32 = 0, free: u64 = 0; i < count; i++) {
      const contact = this.listed(i);
      const key = max(free, entryAt(this.entries, i).key);
      setSlot(changetype<usize>(contact), results.CONTACT_ID, f64(u32(key)));
      free = key + 1;
      entryAt(this.entries, i).key = ((key >> 32) << 32) | u64(i64(contact.triangle + 1));
    }
    this.sort(count);
    for (let i: u32 = 0; i < count; i++) entryAt(this.entries, i).key = orderedBits(-this.listed(i).depth);
    this.sort(count);
    for (let i: u32 = 0; i < count; i++) this.listed(i).copyTo(this.spare + i * CONTACT_BYTES);
    this.count = start;
    this.appendFinished(this.spare, count);
  }
}

/** `records` has CONTACT_CAPACITY_BYTES for each of `capacity` contacts. */
export function takeContactList(records: usize, capacity: u32): ContactList {
  const list = take<ContactList>();
  list.records = records;
  list.spare = records + capacity * CONTACT_BYTES;
  list.entries = list.spare + capacity * CONTACT_BYTES;
  list.capacity = capacity;
  list.count = 0;
  list.needed = 0;
  list.finishedStart = list.finishedEnd = 0;
  list.deepest = -Infinity;
  list.deepestNormal = take<Vec3>();
  list.lift = take<Vec3>().set(0, 0, 0);
  return list;
}
