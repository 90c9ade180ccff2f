// Only the multithreaded build of Jolt is compiled with SIMD. The queries still run on the calling thread.
import initJolt from "jolt-physics/wasm-multithread";
import type { Mesh } from "../workloads/meshes.js";
import { MIXED_RAY_LENGTH, type MixedCall, type MixedSolid } from "../workloads/mixed-calls.js";
import type { Pose } from "../workloads/poses.js";
import { RAY_LENGTH } from "../workloads/rays.js";
import type { Capsule, Move, Solid } from "../workloads/solids.js";
import { each, eachRay, type Library, type Purpose } from "./library.js";

export const jolt = await initJolt();
type Instance<Name extends "Shape" | "ShapeSettings" | "TransformedShape" | "Vec3" | "RVec3" | "RMat44"> = InstanceType<
  (typeof jolt)[Name]
>;

/** Jolt drops triangles below a fixed area, so it is given everything enlarged. */
export const SCALE = 1000;
/** Its heap is fixed at 128 MiB, so a large mesh has to be built in parts. */
const PART_TRIANGLES = 220_000;
/** Three vertices, a material and user data. */
const TRIANGLE_WORDS = 5;

/** Starting a world is what sets the library up. */
function startWorld(): InstanceType<typeof jolt.JoltInterface> {
  const settings = new jolt.JoltSettings();
  const layers = new jolt.BroadPhaseLayerInterfaceTable(1, 1);
  layers.MapObjectToBroadPhaseLayer(0, new jolt.BroadPhaseLayer(0));
  const pairs = new jolt.ObjectLayerPairFilterTable(1);
  pairs.EnableCollision(0, 0);
  settings.mMaxWorkerThreads = 0;
  settings.mBroadPhaseLayerInterface = layers;
  settings.mObjectLayerPairFilter = pairs;
  settings.mObjectVsBroadPhaseLayerFilter = new jolt.ObjectVsBroadPhaseLayerFilterTable(layers, 1, pairs, 1);
  return new jolt.JoltInterface(settings);
}

export const world = startWorld();
const ray = new jolt.RRayCast();
const hit = new jolt.RayCastResult();
const zero = new jolt.RVec3(0, 0, 0);
const one = new jolt.Vec3(1, 1, 1);
const vector = new jolt.Vec3();
const filter = new jolt.ShapeFilter();
const noRotation = new jolt.Quat(0, 0, 0, 1);

/** Uses up the settings. The caller must release the shape. */
export function create(settings: Instance<"ShapeSettings">): Instance<"Shape"> {
  const result = settings.Create();
  if (result.HasError()) throw new Error(result.GetError().c_str());
  const shape = result.Get();
  shape.AddRef();
  result.Clear();
  jolt.destroy(settings);
  return shape;
}

function createPart(positions: Mesh["positions"], indices: Uint32Array, purpose: Purpose): Instance<"Shape"> {
  const settings = new jolt.MeshShapeSettings();
  const { mTriangleVertices: vertices, mIndexedTriangles: triangles } = settings;
  vertices.resize(positions.length / 3);
  triangles.resize(indices.length / 3);
  // Straight into its heap: a call for each element would take longer than the build.
  const { HEAPF32, HEAPU32 } = jolt;
  const firstVertex = jolt.getPointer(vertices.at(0)) / 4;
  for (let k = 0; k < positions.length; k++) HEAPF32[firstVertex + k] = SCALE * positions[k];
  for (let k = 0, at = jolt.getPointer(triangles.at(0)) / 4; k < indices.length; k += 3, at += TRIANGLE_WORDS) {
    for (let word = 0; word < TRIANGLE_WORDS; word++) HEAPU32[at + word] = word < 3 ? indices[k + word] : 0;
  }
  settings.Sanitize();
  settings.mMaxTrianglesPerLeaf = purpose === "rays" || purpose === "sweeps" ? 4 : 8;
  settings.mBuildQuality =
    purpose === "build"
      ? jolt.MeshShapeSettings_EBuildQuality_FavorBuildSpeed
      : jolt.MeshShapeSettings_EBuildQuality_FavorRuntimePerformance;
  // Skips the search for active edges, which only contacts need.
  settings.mActiveEdgeCosThresholdAngle = -1;
  return create(settings);
}

function fill(vector: Instance<"Vec3" | "RVec3">, numbers: ArrayLike<number>, at: number, scale: number): void {
  vector.Set(scale * numbers[at], scale * numbers[at + 1], scale * numbers[at + 2]);
}

function cast(placed: Instance<"TransformedShape">, rays: Float32Array): Float64Array {
  const { mOrigin, mDirection } = ray;
  return eachRay(rays, (at) => {
    fill(mOrigin, rays, at, SCALE);
    fill(mDirection, rays, at + 3, SCALE * RAY_LENGTH);
    hit.mFraction = 1;
    placed.CastRay(ray, hit);
    const fraction = hit.mFraction;
    return fraction < 1 ? RAY_LENGTH * fraction : Infinity;
  });
}

/** The caller must release the shape. Boxes and hulls keep their sharp edges, which Jolt would round by default. */
function shapeOf(solid: MixedSolid, scale: number): Instance<"Shape"> {
  if (solid.kind === "sphere") return create(new jolt.SphereShapeSettings(scale * solid.radius));
  if (solid.kind === "cylinder")
    return create(new jolt.CylinderShapeSettings(scale * solid.halfHeight, scale * solid.radius, 0));
  if (solid.kind === "capsule")
    return create(new jolt.CapsuleShapeSettings(scale * solid.halfHeight, scale * solid.radius));
  if (solid.kind === "box") {
    fill(vector, solid.halfExtents, 0, scale);
    return create(new jolt.BoxShapeSettings(vector, 0));
  }
  const settings = new jolt.ConvexHullShapeSettings();
  settings.mMaxConvexRadius = 0;
  for (let at = 0; at < solid.positions.length; at += 3) {
    fill(vector, solid.positions, at, scale);
    settings.mPoints.push_back(vector);
  }
  return create(settings);
}

/** Straight into its heap, which takes no call at all. */
function writePose(matrix: Instance<"RMat44">, pose: Pose, scale: number): void {
  const { HEAPF32 } = jolt;
  const at = jolt.getPointer(matrix) / 4;
  for (let k = 0; k < 15; k++) HEAPF32[at + k] = k < 12 ? pose.matrix[k] : scale * pose.matrix[k];
}

/** Uses up the shape. `aim` sets the start and the travel of each sweep. */
function sweep(
  placed: Instance<"TransformedShape">,
  shape: Instance<"Shape">,
  count: number,
  aim: (index: number, start: Instance<"RMat44">, travel: Instance<"Vec3">) => void,
): Float64Array {
  const shapeCast = new jolt.RShapeCast(shape, one, jolt.RMat44.prototype.sIdentity(), one);
  const settings = new jolt.ShapeCastSettings();
  settings.mBackFaceModeTriangles = jolt.EBackFaceMode_CollideWithBackFaces;
  settings.mActiveEdgeMode = jolt.EActiveEdgeMode_CollideWithAll;
  const collector = new jolt.CastShapeClosestHitCollisionCollector();
  const [{ mCenterOfMassStart, mDirection }, { mHit }] = [shapeCast, collector];
  const times = each({ length: count }, 1, (i) => {
    aim(i, mCenterOfMassStart, mDirection);
    collector.Reset();
    placed.CastShape(shapeCast, settings, zero, collector, filter);
    return collector.HadHit() ? mHit.mFraction : Infinity;
  });
  for (const made of [collector, settings, shapeCast]) jolt.destroy(made);
  shape.Release();
  return times;
}

function sweepSpheres(placed: Instance<"TransformedShape">, paths: Float64Array, radius: number): Float64Array {
  const { mOrigin } = ray;
  const along = (at: number): number => SCALE * (paths[at + 3] - paths[at]);
  return sweep(placed, create(new jolt.SphereShapeSettings(SCALE * radius)), paths.length / 6, (i, start, travel) => {
    fill(mOrigin, paths, 6 * i, SCALE);
    start.SetTranslation(mOrigin);
    travel.Set(along(6 * i), along(6 * i + 1), along(6 * i + 2));
  });
}

function sweepCapsules(placed: Instance<"TransformedShape">, capsule: Capsule, moves: Move[]): Float64Array {
  const along = ([from, to]: Move, axis: number): number => SCALE * (to.translation[axis] - from.translation[axis]);
  return sweep(placed, shapeOf(capsule, SCALE), moves.length, (i, start, travel) => {
    writePose(start, moves[i][0], SCALE);
    travel.Set(along(moves[i], 0), along(moves[i], 1), along(moves[i], 2));
  });
}

/** Its tolerances are made for shapes of about a metre, so these are not enlarged. */
function contactDepths(solid: Solid, pairs: [Pose, Pose][]): Float64Array {
  const shape = shapeOf(solid, 1);
  const placed = new jolt.TransformedShape();
  placed.mShape = shape;
  const matrix = jolt.RMat44.prototype.sIdentity();
  const settings = new jolt.CollideShapeSettings();
  // The faces that a manifold is made from. Clipping them is not in the JavaScript API, so Jolt is spared that.
  settings.mCollectFacesMode = jolt.ECollectFacesMode_CollectFaces;
  const collector = new jolt.CollideShapeClosestHitCollisionCollector();
  const [{ mShapePositionCOM, mShapeRotation }, { mHit }] = [placed, collector];
  const depths = each(pairs, 1, (i) => {
    const [a, { translation, rotation }] = pairs[i];
    writePose(matrix, a, 1);
    fill(mShapePositionCOM, translation, 0, 1);
    mShapeRotation.Set(rotation[0], rotation[1], rotation[2], rotation[3]);
    collector.Reset();
    placed.CollideShape(shape, one, matrix, settings, zero, collector, filter);
    return collector.HadHit() ? mHit.mPenetrationDepth : 0;
  });
  for (const made of [collector, settings, placed]) jolt.destroy(made);
  shape.Release();
  return depths;
}

function raycastSolid(solid: Solid, rays: Float32Array): Float64Array {
  const shape = shapeOf(solid, SCALE);
  const placed = new jolt.TransformedShape();
  placed.mShape = shape;
  placed.mShapePositionCOM = zero;
  placed.mShapeRotation = noRotation;
  const distances = cast(placed, rays);
  jolt.destroy(placed);
  shape.Release();
  return distances;
}

function mixedCalls(solids: MixedSolid[], calls: MixedCall[]): Float64Array {
  const shapes = solids.map((solid) => shapeOf(solid, 1));
  const targets = shapes.map((shape) => {
    const placed = new jolt.TransformedShape();
    placed.mShape = shape;
    return { placed, position: placed.mShapePositionCOM, rotation: placed.mShapeRotation };
  });
  const matrix = jolt.RMat44.prototype.sIdentity();
  const settings = new jolt.CollideShapeSettings();
  settings.mCollectFacesMode = jolt.ECollectFacesMode_CollectFaces;
  const collector = new jolt.CollideShapeClosestHitCollisionCollector();
  const [{ mOrigin, mDirection }, { mHit }] = [ray, collector];
  const answers = each(calls, 1, (i) => {
    const { a, b, ray: line } = calls[i];
    const { placed, position, rotation } = targets[a.solid];
    const turn = a.pose.rotation;
    fill(position, a.pose.translation, 0, 1);
    rotation.Set(turn[0], turn[1], turn[2], turn[3]);
    if (line) {
      fill(mOrigin, line.origin, 0, 1);
      fill(mDirection, line.direction, 0, MIXED_RAY_LENGTH);
      hit.mFraction = 1;
      placed.CastRay(ray, hit);
      const fraction = hit.mFraction;
      return fraction < 1 ? MIXED_RAY_LENGTH * fraction : Infinity;
    }
    writePose(matrix, b.pose, 1);
    collector.Reset();
    placed.CollideShape(shapes[b.solid], one, matrix, settings, zero, collector, filter);
    return collector.HadHit() ? mHit.mPenetrationDepth : 0;
  });
  for (const made of [collector, settings, ...targets.map(({ placed }) => placed)]) jolt.destroy(made);
  for (const shape of shapes) shape.Release();
  return answers;
}

export const library: Library<Instance<"TransformedShape">> = {
  name: "Jolt",
  capacity: 1_000_000,
  build({ positions, indices }, purpose) {
    const parts: Instance<"Shape">[] = [];
    for (let at = 0; at < indices.length; at += 3 * PART_TRIANGLES) {
      parts.push(createPart(positions, indices.subarray(at, at + 3 * PART_TRIANGLES), purpose));
    }
    // A compound of a single part is created as the part itself.
    const compound = new jolt.StaticCompoundShapeSettings();
    for (const part of parts) compound.AddShapeShape(jolt.Vec3.prototype.sZero(), noRotation, part, 0);
    const shape = create(compound);
    const placed = new jolt.TransformedShape();
    placed.mShape = shape;
    placed.mShapePositionCOM = zero;
    placed.mShapeRotation = noRotation;
    for (const held of [shape, ...parts]) held.Release();
    return placed;
  },
  dispose: (placed) => jolt.destroy(placed),
  bytesHeld(mesh) {
    const placed = library.build(mesh, "memory");
    const freeWhileHeld = world.sGetFreeMemory();
    jolt.destroy(placed);
    return world.sGetFreeMemory() - freeWhileHeld;
  },
  raycastBatch: cast,
  raycastEach: cast,
  sweepTimes: sweepSpheres,
  capsuleSweepTimes: sweepCapsules,
  contactDepths,
  raycastSolid,
  mixedCalls,
};
