// Writes bodies into WebAssembly memory. A body is a pose and the address of a shape's record (its struct there). Write
// them after all other arguments have been read: a getter of the caller's could dispose of the shape.
import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import { BODY_BYTES } from "../../assembly/memory/records.js";
import { CaromError, checkPosedSize, invalid, poseOutOfRange } from "../runtime/error.js";
import { CREATE, recordOf, STATE } from "../runtime/handle.js";
import { IDENTITY } from "../runtime/matrix.js";
import { start } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import { allEdits } from "./element-store.js";
import { Deformation, meshStoreOf } from "./mesh.js";
import type { MeshStore } from "./mesh-store.js";
import type { Matrix } from "./pose.js";
import { type Body, freshRecord, Motion, Placed, Shape, TRAITS } from "./shape.js";

/**
 * Writes a body, by default to scratch space, from the address of a shape's record. An `isExact` query uses predicates
 * that cannot underflow, so it skips the check of the shape's minimum size. `part` is an index in a compound, or -1.
 */
export function writeBodyOfRecord(
  scratch: Scratch,
  name: string,
  record: number,
  m: Matrix,
  isExact = false,
  address: number = scratch.reserve(BODY_BYTES),
  part = -1,
): number {
  // biome-ignore format: a column a line
  const isOrdinary = scratch.kernels.startBody(
    address, record, part,
    m[0], m[1], m[2],
    m[4], m[5], m[6],
    m[8], m[9], m[10],
    m[12], m[13], m[14],
  );
  if (isOrdinary) return address;
  if (!isExact) checkBodySize(scratch, name, record, m);
  if (m !== IDENTITY) checkCoordinateBound(scratch, name, address);
  return address;
}

function checkBodySize(scratch: Scratch, name: string, record: number, m: Matrix): void {
  let width = 0;
  let scale = 0;
  for (let i = 0; i < 3; i++) {
    // The record starts with the shape's AABB: min, then max.
    width += scratch.slot(record, i + 3) - scratch.slot(record, i);
    scale += Math.abs(m[4 * i]) + Math.abs(m[4 * i + 1]) + Math.abs(m[4 * i + 2]);
  }
  checkPosedSize(name, width, scale);
}

export function checkCoordinateBound(scratch: Scratch, name: string, address: number): void {
  if (scratch.kernels.coordinateBoundOf(address) > MAX_COORDINATE) throw poseOutOfRange(name);
}

function notABody(name: string, value: unknown): CaromError {
  return invalid(name, "a shape or shape.at(pose) in three dimensions", value);
}

export function placedOf(name: string, body: unknown): Placed {
  if (body instanceof Placed) return body;
  if (body instanceof Shape) return Placed[CREATE](body, IDENTITY);
  throw notABody(name, body);
}

export function writeBody(scratch: Scratch, name: string, body: unknown, isExact = false): number {
  const isPlaced = body instanceof Placed;
  if (!(isPlaced || body instanceof Shape)) throw notABody(name, body);
  const record = freshRecord(name, isPlaced ? body.shape : body, body[TRAITS]);
  return writeBodyOfRecord(scratch, name, record, isPlaced ? body[STATE] : IDENTITY, isExact);
}

/** What `keepBody` wrote last. It knows a shape by its state, so as not to keep a forgotten one from being collected. */
const kept = { address: 0, state: undefined as unknown, matrix: IDENTITY, edits: 0 };

/**
 * As `writeBody`, but a body that is given twice running, with no mesh edited between, is written and checked only once.
 * All share one address, so none of the caller's code may run between this and the kernel.
 */
export function keepBody(scratch: Scratch, name: string, body: Body): number {
  const traits = body[TRAITS];
  const isPlaced = body instanceof Placed;
  const record = freshRecord(name, isPlaced ? body.shape : body, traits);
  const matrix = isPlaced ? body[STATE] : IDENTITY;
  if (traits.state === kept.state && matrix === kept.matrix && allEdits.count === kept.edits) return kept.address;
  // The checks may throw.
  kept.state = undefined;
  kept.address = writeBodyOfRecord(scratch, name, record, matrix, false, start().keptBody);
  // What `raycastKept` derived from the last body is out of date.
  scratch.heap.u32[(kept.address + BODY_BYTES) >>> 2] = 0;
  kept.state = traits.state;
  kept.matrix = matrix;
  kept.edits = allEdits.count;
  return kept.address;
}

/** The shape of a body, a motion or a deformation. Anything else is returned as it is, for the caller to refuse. */
export function shapeOf(body: Body | Motion | Deformation): Shape {
  return body instanceof Placed || body instanceof Motion ? body.shape : body instanceof Deformation ? body.mesh : body;
}

/** The mesh data of a body, a motion or a deformation, for a query that needs triangles. Throws for other shapes. */
export function meshOf(name: string, body: Body | Motion | Deformation): MeshStore {
  return meshStoreOf(name, shapeOf(body));
}

/** The addresses of a body at the start and at the end of a step. They are equal for one that stands still. */
export interface MovingBody {
  start: number;
  end: number;
}

export function setEnds(out: MovingBody, start: number, end: number = start): MovingBody {
  out.start = start;
  out.end = end;
  return out;
}

export function writeMovingBody(scratch: Scratch, name: string, body: unknown, out = { start: 0, end: 0 }): MovingBody {
  if (body instanceof Motion) {
    const record = freshRecord(name, body.shape);
    const poses = body[STATE];
    const start = writeBodyOfRecord(scratch, name, record, poses.start);
    return setEnds(out, start, writeBodyOfRecord(scratch, name, record, poses.end));
  }
  if (body instanceof Deformation) {
    const record = recordOf(name, body.mesh);
    const { end, version } = body[STATE];
    const store = meshStoreOf(name, body.mesh);
    if (version !== store.version) {
      throw new CaromError("INVALID_INPUT", `${name} is out of date: its mesh has been updated since deforming()`);
    }
    const moved = store.withVertices(scratch, end);
    scratch.kernels.refitInto(moved, scratch.reserve(scratch.kernels.nodeBytes(record) >>> 0));
    const start = writeBodyOfRecord(scratch, name, record, IDENTITY);
    return setEnds(out, start, writeBodyOfRecord(scratch, name, moved, IDENTITY));
  }
  if (!(body instanceof Shape || body instanceof Placed)) {
    const expected = "a shape, shape.at(pose), shape.moving(from, to) or mesh.deforming(endPositions)";
    throw invalid(name, `${expected} in three dimensions`, body);
  }
  return setEnds(out, writeBody(scratch, name, body));
}
