// At the centre of a fan, a piece touches all n triangles, and the seam filter's search round each contact meets all n
// again. This remembers two kinds of answer, so that most of those contacts need no search:
// - for a flat fan, the plane that the piece was found to touch;
// - for a pointed one, the answer at the apex.
// Contacts that neither answers would still take time n². So only a few long searches may run to their end, and later
// ones are cut short.
import { maxAbsDiff, minus, Vec3, vector } from "../math/vector";
import { take } from "../memory/scratch";
import { MAX_CRACK } from "./crack-width";
import { triangleRisesAbove } from "./face-cursor";
import { isClearOfBoundary } from "./lowest-point";
import { FLAT_ANGLE, ROUGH_ANGLE, SeamContact } from "./seam-contact";

/** After each run of this many searches, the plane of the last one is remembered. */
const SEARCHES_PER_PLANE: u32 = 16;
/** A point with more faces than this near it counts as an apex. */
const APEX_FACES: u32 = 24;
/** A search that meets more triangles or BVH leaves than this is long. */
const LONG_SEARCH: u32 = 64;
/** More than SEARCHES_PER_PLANE, so that a flat fan's plane is found before any search is cut short. */
const MAX_LONG_SEARCHES: u32 = 32;

@unmanaged
export class FanCache {
  planeNormal: Vec3;
  planePoint: Vec3;
  /** Whether the piece is clear of the boundary of the surface in that plane. */
  isClearOfBoundary: bool;
  searches: u32;
  /** The last contact at an apex, and the filter's answer for it. */
  apex: Vec3;
  apexNormal: Vec3;
  apexReplacement: Vec3;
  isApexActive: bool;
  longSearches: u32;
  /** Of the replacements since the first long search, the one with the widest gap, and a point of its plane. */
  bestNormal: Vec3;
  bestPoint: Vec3;
  bestGap: f64;

  /** How many of those the next search may meet. */
  get faceLimit(): u32 {
    return this.longSearches < MAX_LONG_SEARCHES ? u32.MAX_VALUE : LONG_SEARCH;
  }

  noteReplacement(contact: SeamContact): void {
    if (this.longSearches === 0 || !(contact.gap > this.bestGap)) return;
    this.bestGap = contact.gap;
    this.bestNormal.copy(contact.normal);
    contact.other.support(contact.normal.x, contact.normal.y, contact.normal.z, this.bestPoint);
  }

  /** In place of the faces that a search had no time to meet. The contact's triangle must lie behind the plane. */
  offerBestReplacement(contact: SeamContact): void {
    if (
      this.bestGap > -Infinity &&
      !triangleRisesAbove(contact.other, this.bestPoint, this.bestNormal, contact.faces.ownCrack)
    )
      contact.offerReplacement(this.bestNormal, contact.error);
  }

  countSearch(faceCount: u32): void {
    if (faceCount > LONG_SEARCH) this.longSearches++;
  }

  /** Whether the contact's triangle, whose normal is `face`, lies in the remembered plane. */
  hasPlane(contact: SeamContact, face: Vec3): bool {
    if (!(maxAbsDiff(face, this.planeNormal) < FLAT_ANGLE)) return false;
    const offset = minus(contact.point, this.planePoint);
    return abs(this.planeNormal.dot(offset)) <= contact.faces.ownCrack + MAX_CRACK * offset.maxAbs();
  }

  /** After a search that ended with `normal`, on a triangle whose normal is `face`, or zero if it has no area. */
  notePlane(contact: SeamContact, normal: Vec3, face: Vec3): void {
    if (++this.searches < SEARCHES_PER_PLANE || !(maxAbsDiff(normal, face) < FLAT_ANGLE)) return;
    this.searches = 0;
    this.planeNormal.copy(face);
    this.planePoint.copy(contact.point);
    this.isClearOfBoundary = isClearOfBoundary(contact, face);
  }

  hasApex(contact: SeamContact, normal: Vec3): bool {
    return (
      maxAbsDiff(normal, this.apexNormal) < ROUGH_ANGLE &&
      maxAbsDiff(contact.point, this.apex) <= contact.faces.ownCrack
    );
  }

  /** Offers the remembered replacement, and returns whether the normal is active. */
  answerAtApex(contact: SeamContact): bool {
    const replacement = this.apexReplacement;
    if (!this.isApexActive && !triangleRisesAbove(contact.other, contact.point, replacement, contact.faces.ownCrack))
      contact.offerReplacement(replacement, contact.error);
    return this.isApexActive;
  }

  /** After a search that met `faceCount` faces round a contact with this normal. */
  noteApex(contact: SeamContact, normal: Vec3, isActive: bool, faceCount: u32): void {
    if (faceCount <= APEX_FACES || !(isActive || contact.gap > -Infinity)) return;
    this.apex.copy(contact.point);
    this.apexNormal.copy(normal);
    this.apexReplacement.copy(contact.normal);
    this.isApexActive = isActive;
  }
}

export function takeFanCache(): FanCache {
  const cache = take<FanCache>();
  cache.planeNormal = vector(0, 0, 0);
  cache.planePoint = take<Vec3>();
  cache.searches = cache.longSearches = 0;
  cache.apex = take<Vec3>();
  cache.apexNormal = vector(0, 0, 0);
  cache.apexReplacement = take<Vec3>();
  cache.bestNormal = take<Vec3>();
  cache.bestPoint = take<Vec3>();
  cache.bestGap = -Infinity;
  return cache;
}
