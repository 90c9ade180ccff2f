// A posed mesh that rests, moves rigidly or deforms from time 0 to 1. It hands out its elements (such as triangles) and
// its BVH's AABBs as moving convex pieces.

import { MeshInstance } from "../bvh/mesh-instance";
import { MovingPiece } from "../convex/moving-piece";
import { Piece } from "../convex/piece";
import { RigidMotion } from "../math/rigid-motion";
import { Triangle, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Body } from "../shape/shape";
import { Neighbours, noNeighbours } from "./neighbours";

/** `slot` is the byte offset of one child in the BVH's nodes. Its AABB is stored as (point - set.origin) × scale. */
export function setToAabb(piece: Piece, instance: MeshInstance, slot: u32, origin: Vec3): void {
  const mark = scratchMark();
  const set = instance.shape;
  const centre = take<Vec3>();
  const half = take<Vec3>();
  set.loadSlotAabb(slot, centre, half);
  piece.setBox(instance.pose, centre, half, origin).radius = instance.radius;
  rewind(mark);
}

@unmanaged
export class MovingMesh {
  start: MeshInstance;
  /** If the mesh deforms, another instance whose BVH has the same topology. Otherwise the same as `start`. */
  end: MeshInstance;
  motion: RigidMotion;
  /** Pieces are given relative to this point. */
  origin: Vec3;
  /** The corners of the element that was loaded last, in the world, at time 0. */
  corners: Triangle;
  /** The bodies that it may have seams with, or `noNeighbours()`. If there are any, `body` is its own among them. */
  neighbours: Neighbours;
  body: Body;

  get deforms(): bool {
    return this.end !== this.start;
  }

  joinTo(neighbours: Neighbours, body: Body): MovingMesh {
    this.neighbours = neighbours;
    this.body = body;
    return this;
  }

  setMoving(out: MovingPiece): MovingPiece {
    return this.deforms ? out.setDeformation(this.motion) : out.setMotion(this.motion, this.origin);
  }

  loadElement(element: u32, out: MovingPiece): MovingPiece {
    if (this.deforms) {
      this.end.loadPiece(element, this.origin, this.corners, out.piece);
      out.saveEndPose();
    }
    this.start.loadPiece(element, this.origin, this.corners, out.piece);
    return this.setMoving(out);
  }

  /** Vertices that move on lines stay within the lerp of their AABBs at the two ends. */
  loadAabb(slot: u32, out: MovingPiece): MovingPiece {
    if (this.deforms) {
      setToAabb(out.piece, this.end, slot, this.origin);
      out.saveEndPose();
    }
    setToAabb(out.piece, this.start, slot, this.origin);
    return this.setMoving(out);
  }
}

export function takeMovingMesh(start: MeshInstance, end: MeshInstance, motion: RigidMotion, origin: Vec3): MovingMesh {
  const mesh = take<MovingMesh>();
  mesh.start = start;
  mesh.end = end;
  mesh.motion = motion;
  mesh.origin = origin;
  mesh.corners = take<Triangle>();
  mesh.neighbours = noNeighbours();
  return mesh;
}
