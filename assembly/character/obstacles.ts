// The convex pieces of the level that are near a character, gathered once for all the sweeps and contacts of a move.
// They are complete for a region of offsets: an AABB. A query that leaves the region gathers anew. An offset is the
// character's displacement since the start of the move.
//
// The character is a skin away from everything, so the distance to each piece is smooth, and no seam needs a filter: a
// flush neighbour is never nearer than the surface that the character rests on. A character that was put down nearer
// than that to one plane, as on a floor at the height 0, may pass whatever lies behind the plane.

import { listElementsIn } from "../bvh/aabb-query";
import { elementIdByCall } from "../bvh/elements";
import { NO_ELEMENT } from "../bvh/link";
import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { isVoxels } from "../bvh/sources/voxels";
import { takeAabbQuery, takeBodyCursor } from "../compound/body-cursor";
import { ConvexDistance, takeConvexDistance } from "../convex/distance";
import { HEIGHT_ERROR } from "../convex/minkowski";
import { greater, lesser } from "../math/scalar";
import { minus, plus, Triangle, Vec3, vector } from "../math/vector";
import { KIND_HALF_SPACE } from "../memory/records";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { takeElementCursor } from "../mesh/element-cursor";
import { solidVoxelAt } from "../mesh/voxel-interior";
import { Aabb } from "../shape/aabb";
import { Body } from "../shape/shape";
import { OBSTACLE_BYTES, Obstacle, placeObstacle, STORED_PIECE_BYTES, StoredPiece, startStoredPiece } from "./obstacle";
import { GRAZING } from "./planes";
import { CharacterSettings, MARGIN_FRACTION } from "./settings";
import { Surface, SurfaceList } from "./surface";

/** With more than these, the general narrow phase is as quick, since it prunes as it goes. */
const MAX_OBSTACLES: u32 = 96;
const MAX_PARTS: u32 = 16;
/** A slide stays within half the displacement of its line. This fraction leaves room to follow a slope down too. */
const FIRST_REACH: f64 = 0.6;
/** The reach of a later region, and the most for the first, as a fraction of the character's width. */
const LATER_REACH: f64 = 0.3;
/** The skin must be this many tolerances, and the tolerance this many rounding errors of a gap. */
const MIN_RATIO: f64 = 16;

@unmanaged
export class Obstacles {
  settings: CharacterSettings;
  target: Body;
  origin: Vec3;
  /** The character's convex parts. There are none if it has too many. */
  parts: usize;
  partCount: u32;
  items: usize;
  count: u32;
  region: Aabb;
  hasRegion: bool;
  /** The move's displacement, for the first region. */
  displacement: Vec3;
  /** False if the last region is unfit: with too many pieces, or with one so large that it rounds coarsely. */
  isUsable: bool;
  /** Whether a region has had too many pieces. Contacts then gather only what is within the margin, and sweeps nothing. */
  isDense: bool;
  pair: ConvexDistance;
  /** The one surface that the last contacts found within the skin. Its gap is Infinity if there is none. */
  withinSkin: Surface;

  at(index: u32): Obstacle {
    return changetype<Obstacle>(this.items + index * OBSTACLE_BYTES);
  }

  setTarget(target: Body): void {
    this.target = target;
    this.hasRegion = this.isDense = false;
    this.isUsable = this.partCount > 0 && this.settings.skin >= MIN_RATIO * this.settings.tolerance;
  }

  /** The next free obstacle, for a piece of `body`. */
  add(body: Body, triangle: i32): Obstacle {
    const obstacle = placeObstacle(this.items + this.count++ * OBSTACLE_BYTES);
    obstacle.triangle = triangle;
    obstacle.part = body.part;
    obstacle.body = body.id;
    this.isUsable = this.isUsable && this.count < MAX_OBSTACLES;
    return obstacle;
  }

  /** As `listElementsIn`, for a part where it is now. It costs more for each element, but lists far fewer. */
  listWithinMargin(own: StoredPiece, instance: MeshInstance, out: usize, capacity: u32): u32 {
    const cursor = takeElementCursor(instance).aroundPiece(
      own,
      this.origin,
      vector(0, 0, 0),
      this.settings.margin,
      false,
    );
    let count: u32 = 0;
    while (count < capacity && cursor.next()) store<u32>(out + count++ * sizeof<u32>(), cursor.element);
    return count;
  }

  /** Adds the pieces of a body that may meet `aabb`, which holds a part of the character all over the region. */
  gatherFor(own: StoredPiece, body: Body, aabb: Aabb, offset: Vec3): void {
    const first = this.count;
    const centre = own.moveTo(offset).centre();
    let coordinateBound: f64 = 0;
    if (body.shape.isElementSet) {
      const instance = takeMeshInstance(body);
      // Inside voxels there may be no face near.
      if (isVoxels(body.shape) && solidVoxelAt(instance, plus(centre, this.origin)) !== NO_ELEMENT)
        this.isUsable = false;
      const corners = take<Triangle>();
      const elements = takeBytes(MAX_OBSTACLES * sizeof<u32>());
      const count = this.isDense
        ? this.listWithinMargin(own, instance, elements, MAX_OBSTACLES - first)
        : listElementsIn(instance, aabb, elements, MAX_OBSTACLES - first);
      for (let i: u32 = 0; i < count; i++) {
        const element = load<u32>(elements + i * sizeof<u32>());
        instance.loadPiece(
          element,
          this.origin,
          corners,
          this.add(body, elementIdByCall(instance.shape, element)).piece,
        );
      }
      coordinateBound = instance.coordinateBound + this.origin.maxAbs();
    } else {
      const piece = this.add(body, -1).piece;
      if (body.shape.kind !== KIND_HALF_SPACE) piece.setSolid(body, this.origin);
      else piece.setHalfSpace(body, this.origin, centre, minus(aabb.max, aabb.min).length());
      coordinateBound = piece.coordinateBound();
    }
    const maxCoordinate = this.settings.tolerance / (MIN_RATIO * HEIGHT_ERROR);
    for (let i = first; i < this.count; i++) {
      this.at(i).start(own, offset, centre);
      if (coordinateBound > maxCoordinate && this.at(i).piece.coordinateBound() > maxCoordinate) this.isUsable = false;
    }
  }

  /** The region is the AABB of a line from an offset, with `reach` all round. */
  gather(from: Vec3, travel: Vec3, reach: f64): void {
    const start = scratchMark();
    const region = this.region.set(from, from);
    const bodies = takeBodyCursor(this.target, takeAabbQuery());
    const aabb = bodies.query;
    const point = take<Vec3>();
    region.include(plus(from, travel));
    region.grow(reach);
    this.hasRegion = true;
    this.count = 0;
    for (let i: u32 = 0; i < this.partCount; i++) {
      const own = changetype<StoredPiece>(this.parts + i * STORED_PIECE_BYTES);
      const padding = own.moveTo(this.origin).radius + this.settings.margin + this.settings.tolerance;
      for (let axis: u32 = 0; axis < 3; axis++) {
        aabb.max.setAt(axis, own.extentAlong(axis, 1, point) + region.max.at(axis) + padding);
        aabb.min.setAt(axis, own.extentAlong(axis, -1, point) + region.min.at(axis) - padding);
      }
      bodies.start();
      for (const mark = scratchMark(); this.isUsable && bodies.next(); rewind(mark))
        this.gatherFor(own, bodies.body, aabb, from);
    }
    rewind(start);
  }

  covers(offset: Vec3): bool {
    const region = this.region;
    const below = greater(greater(region.minX - offset.x, region.minY - offset.y), region.minZ - offset.z);
    const above = greater(greater(offset.x - region.maxX, offset.y - region.maxY), offset.z - region.maxZ);
    return this.hasRegion && greater(below, above) <= 0;
  }

  /** Adds a measured obstacle to the contacts. Returns false for an overlap, or a second plane within the skin. */
  report(obstacle: Obstacle, gap: f64, out: SurfaceList): bool {
    const settings = this.settings;
    if (gap > settings.margin) return true;
    if (gap < -settings.tolerance) return false;
    const surface = take<Surface>().assign(obstacle);
    surface.point.addScaled(this.origin, 1);
    out.insert(surface, settings.margin - settings.skin);
    if (gap >= (1 - MARGIN_FRACTION) * settings.skin) return true;
    const isFirst = this.withinSkin.gap === Infinity;
    if (isFirst) this.withinSkin.assign(obstacle);
    return isFirst || (obstacle.equals(this.withinSkin) && this.isUnderNearPlane(obstacle));
  }

  /** Whether an obstacle lies behind the plane of a contact with its body, and so can only continue that surface. */
  isHidden(obstacle: Obstacle, contacts: SurfaceList): bool {
    const settings = this.settings;
    const slack = this.withinSkin.gap < Infinity ? settings.tolerance : MARGIN_FRACTION * settings.skin;
    const point = take<Vec3>();
    for (let i: u32 = 0; i < contacts.count; i++) {
      const contact = contacts.at(i);
      if (contact.body !== obstacle.body || contact.ownPart !== obstacle.ownPart) continue;
      if (obstacle.heightOver(contact, point.setDifference(contact.point, this.origin)) <= slack) return true;
    }
    return false;
  }

  /** Inserts the surfaces within the margin. Returns false if the general narrow phase must do so. */
  findContacts(position: Vec3, out: SurfaceList): bool {
    const settings = this.settings;
    const offset = minus(position, this.origin);
    if (this.isUsable && !this.isDense && !this.covers(offset)) {
      const reach = lesser(FIRST_REACH * this.displacement.length(), LATER_REACH * settings.width);
      this.gather(offset, this.hasRegion ? vector(0, 0, 0) : this.displacement, greater(reach, settings.skin));
    }
    this.isDense = this.isDense || (this.hasRegion && this.count === MAX_OBSTACLES);
    if (this.isDense) {
      this.isUsable = true;
      this.gather(offset, vector(0, 0, 0), 0);
    }
    if (!this.isUsable) return false;
    this.withinSkin.gap = Infinity;
    // The contacts that need no GJK come first, since they hide most of the others.
    for (let isQuick = 1, mark = scratchMark(); isQuick >= 0; isQuick--) {
      for (let i: u32 = 0; i < this.count; i++, rewind(mark)) {
        const obstacle = this.at(i);
        if (obstacle.boundAt(offset) > settings.margin) continue;
        const isKnown = obstacle.isMeasuredAt(offset);
        if (isQuick ? !isKnown && !obstacle.measureOnFace(offset) : isKnown || this.isHidden(obstacle, out)) continue;
        if (!this.report(obstacle, obstacle.measure(offset, settings.margin, this.pair), out)) return false;
      }
    }
    return true;
  }

  /** Whether an obstacle lies behind the plane of `withinSkin`, so that a slide along that plane cannot reach it. */
  isUnderNearPlane(obstacle: Obstacle): bool {
    const plane = this.withinSkin;
    if (plane.gap === Infinity || plane.ownPart !== obstacle.ownPart) return false;
    return obstacle.heightOver(plane, plane.point) <= this.settings.tolerance;
  }

  /** `sweep` among the obstacles that are gathered now, with the point relative to `origin`. */
  firstHit(from: Vec3, travel: Vec3, hit: Surface): f64 {
    const settings = this.settings;
    const minGap = settings.skin - settings.tolerance;
    const to = plus(from, travel);
    const reached = take<Vec3>();
    const candidate = take<Surface>();
    let earliest: f64 = Infinity;
    // Hits on the interior of a face need no GJK, and shorten the sweep for all the rest.
    for (let i: u32 = 0; i < this.count; i++) {
      const obstacle = this.at(i);
      const face = obstacle.face;
      if (obstacle.faceGap + face.dot(from) < minGap || obstacle.faceGap + face.dot(to) >= minGap) continue;
      const time = obstacle.planeTime(face, obstacle.faceGap, from, travel, settings.skin);
      if (!obstacle.measureOnFace(reached.copy(from).addScaled(travel, time)) || this.isUnderNearPlane(obstacle))
        continue;
      earliest = time;
      hit.assign(obstacle);
      to.copy(reached);
    }
    for (let i: u32 = 0, mark = scratchMark(); i < this.count && earliest > 0; i++, rewind(mark)) {
      const obstacle = this.at(i);
      if (obstacle.staysClear(from, to, minGap) || this.isUnderNearPlane(obstacle)) continue;
      const fraction = obstacle.timeOfImpact(from, to, settings, this.pair, candidate);
      if (fraction > 1) continue;
      if (Number.isNaN(fraction)) return NaN;
      earliest = fraction * lesser(earliest, 1);
      hit.assign(candidate);
      to.copy(from).addScaled(travel, earliest);
    }
    return earliest;
  }

  /** The time from 0 to 1 at which the character comes to its skin from something, or Infinity. NaN if it cannot tell. */
  sweep(position: Vec3, travel: Vec3, hit: Surface): f64 {
    if (this.isDense || (this.withinSkin.gap < Infinity && this.withinSkin.dot(travel) < -GRAZING * travel.length()))
      return NaN;
    const from = minus(position, this.origin);
    let time = this.isUsable && this.covers(from) ? this.firstHit(from, travel, hit) : NaN;
    if (Number.isNaN(time) || !this.covers(take<Vec3>().copy(from).addScaled(travel, lesser(time, 1)))) {
      if (this.isUsable) this.gather(from, travel, LATER_REACH * this.settings.width);
      if (!this.isUsable) return NaN;
      time = this.firstHit(from, travel, hit);
    }
    if (time <= 1) hit.point.addScaled(this.origin, 1);
    return time;
  }
}

/** Call `setTarget` before the first query. */
export function takeObstacles(
  character: Body,
  settings: CharacterSettings,
  position: Vec3,
  displacement: Vec3,
): Obstacles {
  const obstacles = take<Obstacles>();
  obstacles.settings = settings;
  obstacles.origin = take<Vec3>().copy(position);
  obstacles.displacement = displacement;
  obstacles.region = take<Aabb>();
  obstacles.withinSkin = take<Surface>();
  obstacles.pair = takeConvexDistance();
  obstacles.items = takeBytes(MAX_OBSTACLES * OBSTACLE_BYTES);
  obstacles.parts = takeBytes(MAX_PARTS * STORED_PIECE_BYTES);
  const parts = takeBodyCursor(character, takeAabbQuery());
  const zero = vector(0, 0, 0);
  let count: u32 = 0;
  parts.query.set(zero, zero).grow(Infinity);
  for (parts.start(); parts.next() && ++count <= MAX_PARTS; ) {
    const own = startStoredPiece(obstacles.parts + (count - 1) * STORED_PIECE_BYTES);
    own.base.copy(own.setSolid(parts.body, zero).pose.translation);
    own.part = parts.body.part;
  }
  obstacles.partCount = count > MAX_PARTS ? 0 : count;
  return obstacles;
}
