/**
 * Reads OBJ, STL, PLY, glTF, GLB and 3MF, and points as XYZ or PTS.
 * @module carom/io
 */
export { readModelFile } from "./file.js";
export { mergeParts } from "./merge.js";
export type { Model, Part } from "./model.js";
export { type ReadOptions, readModel } from "./read.js";
