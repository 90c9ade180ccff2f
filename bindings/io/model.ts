// What every reader returns, and the limits that they share.
import { CaromError } from "../runtime/error.js";
import { IDENTITY } from "../runtime/matrix.js";

/** One object, group, solid or node of a file. `new MeshShape(part).at(part.matrix)` places it. */
export interface Part {
  /** As in the file, so it may be empty, and several parts may have the same name. */
  name: string;
  /** What the file knows it by: an IFC GUID, a 3MF part number or UUID, or `guid`, `GlobalId` or `id` in a glTF node's extras. */
  id?: string;
  /** Its class, such as "IfcWall", or a 3MF object's type, such as "support". */
  type?: string;
  /** The names of what holds it, outermost first: a storey and an assembly, or a node's ancestors. Parts may share the array. */
  path?: string[];
  /** x, y, z of each vertex, in the part's own frame. Parts that are instances of one mesh share their arrays. */
  positions: Float32Array | Float64Array;
  /** Three vertex numbers for each triangle. */
  indices: Uint32Array;
  /** From the part's frame to the world: 16 numbers in column-major order. */
  matrix: Float64Array;
}

export interface Model {
  /** In the order of the file. Each has at least one triangle. */
  parts: Part[];
  /** x, y, z of each point, from a file that has vertices and no faces. `new PointCloudShape` takes them as `positions`. */
  points?: Float32Array | Float64Array;
  /** Metres to one unit of the posed coordinates, where the format tells. */
  unit?: number;
  /** The upward axis, where the format tells. */
  up?: "y" | "z";
  /** What the file holds that was left out or had to be interpreted, one sentence each. */
  warnings: string[];
}

/** @internal Limits a file, its unzipped content, and the decoded accessors of a glTF. */
export const MAX_FILE_BYTES = 2 ** 31 - 1;
/** @internal In a model, with every instance counted. */
export const MAX_TRIANGLES = 2 ** 28;
/** @internal In a model, with every instance counted. */
export const MAX_VERTICES = 2 ** 28;
/** @internal */
export const MAX_PARTS = 2 ** 20;
/** Without a limit, the paths of a deep tree would take memory that grows with the square of its depth. */
const MAX_PATH_LENGTH = 64;
/** Gzip and zip may expand to this size, or by this factor if that is more. Meshes shrink to a third or a tenth. */
const UNZIPPED_BYTES = 2 ** 28;
const UNZIPPED_FACTOR = 100;

/** @internal The most bytes that a gzip or zip file may expand to. */
export const unzippedLimit = (zippedBytes: number): number =>
  Math.min(MAX_FILE_BYTES, Math.max(UNZIPPED_BYTES, UNZIPPED_FACTOR * zippedBytes));

/** @internal The `BAD_FILE` error. `where` is "line 7", "byte 84" or the like. */
export function badFile(format: string, where: string, problem: string, options?: { cause?: unknown }): CaromError {
  return new CaromError("BAD_FILE", `${format}, ${where}: ${problem}`, options);
}

/** @internal For content that no reader takes. `what` says what it is instead. */
export function notAModel(what: string): CaromError {
  const problem = `this is ${what}, not a 3D model in one of the formats that are read: OBJ, STL, PLY, glTF, GLB, 3MF, IFC, STEP, XYZ and PTS`;
  return badFile("unknown format", "byte 0", problem);
}

/** @internal For content that another entry point reads. */
export function readElsewhere(format: "IFC" | "STEP", what: string = format): CaromError {
  const reader = format === "IFC" ? 'readIfc from "carom/ifc"' : 'readStep from "carom/step"';
  return badFile("unknown format", "byte 0", `this is ${what}, which readModel does not read: use ${reader}`);
}

/** @internal The `path` of what a holder of this path and name holds. The outermost names are kept. */
export const pathBelow = (path: string[], name: string): string[] =>
  name && path.length < MAX_PATH_LENGTH ? [...path, name] : path;

/** @internal */
export const identityMatrix = (): Float64Array => new Float64Array(IDENTITY);
