// Loads the model files of a command as one assembly: each part a mesh at its pose, with one mesh for all instances.
import { basename } from "node:path";
import { MeshShape, type Placed } from "../index.js";
import type { Model, Part } from "../io/index.js";
import type { Pool } from "../parallel/index.js";
import { cannot } from "./files.js";
import { counted } from "./format.js";
import {
  checkFrameFlags,
  chooseFrames,
  compareMapConversions,
  convertBounds,
  convertMatrix,
  type Frame,
  type FrameFlags,
  scaleBetween,
} from "./frame.js";
import { type Bounds, boundsOf, boundsOfPoints, diagonalOf, type Geometry, posedPositions } from "./measure.js";
import { labelsOf, shortNamesOf } from "./names.js";
import { ifcErrorOf, stepSags } from "./peer-errors.js";
import { roundingErrors } from "./precision.js";
import { type AnyModel, readAnyModel } from "./read.js";
import { startProgress } from "./terminal.js";
import { type TypeFilter, type TypeFlags, typeFilterOf } from "./type-filter.js";
import { mapWithProgress, poolFor } from "./workers.js";

/** These formats are y-up by rule or by habit. STL and PLY mostly come from programs that have z up. */
const Y_UP_NAME = /\.(gltf|glb|obj)(\.gz)?$/i;

/** How JSON and CSV name a part. Names may be empty or repeat, so `index` is the part's place in its file. */
export interface PartId {
  file: string;
  index: number;
  name: string;
  /** What the file knows it by, such as an IFC GUID. */
  id: string | null;
  /** Such as "IfcWall". */
  type: string | null;
  /** The names of what holds it, outermost first. */
  path: string[];
}

/** A part of a file, ready for queries. */
export interface PlacedPart {
  id: PartId;
  /** The name shown to people. An empty or repeated name gets the part's index, or the file's name if it is alone. */
  label: string;
  /** The name of the storey of a building that holds it. */
  storey: string | null;
  /** Its file's index in `Assembly.models`. A file may be given twice. */
  model: number;
  /** One object for all instances of a mesh. */
  geometry: Geometry;
  body: Placed & { shape: MeshShape };
  bounds: Bounds;
  /** Of `body.shape`, before its pose. */
  localBounds: Bounds;
  /** The diagonal of `bounds`. */
  size: number;
  /** How far the file's rounding may have moved a vertex, in the world. */
  error: number;
  /** How far its facets are from its curved faces, in the world. It is known only for STEP, and else 0. */
  sag: number;
}

export interface ModelFile {
  file: string;
  /** As little of the end of `file` as tells it from the others. */
  shortName: string;
  /** All its parts, as they were read. */
  source: Part[];
  /** The parts that have something to test. */
  parts: PlacedPart[];
  /** Of a point cloud, which has no parts. */
  cloud?: { count: number; bounds: Bounds };
}

export interface Assembly {
  models: ModelFile[];
  /** The parts of all the files, in order. */
  parts: PlacedPart[];
  /** What is known of the unit and the upward axis of all coordinates. */
  frame: Frame;
  /** The upward axis of `frame`, or else a guess from the files' names. */
  up: "y" | "z";
  /** Metres to one unit, where it is known. */
  unit?: number;
  isTested: TypeFilter;
  /** How many parts are left out for their type. */
  skippedCount: number;
  warnings: string[];
  pool?: Pool;
}

/** The flags of every command. */
export interface CommonOptions extends FrameFlags {
  json?: boolean;
  threads?: number;
  encoding?: string;
}

type ReadFile = AnyModel & Pick<ModelFile, "file" | "shortName">;

/** A geometry for each part: the same object where parts have the same arrays. */
function shareGeometries(parts: Part[]): Map<Part, Geometry> {
  const known = new Map<Part["indices"], Map<Part["positions"], Geometry>>();
  const geometryOf = ({ positions, indices }: Part): Geometry => {
    const byPositions = known.get(indices) ?? new Map<Part["positions"], Geometry>();
    const geometry = byPositions.get(positions) ?? { positions, indices };
    known.set(indices, byPositions.set(positions, geometry));
    return geometry;
  };
  return new Map(parts.map((part) => [part, geometryOf(part)]));
}

function place(shape: MeshShape, geometry: Geometry, matrix: Part["matrix"]): Pick<PlacedPart, "geometry" | "body"> {
  try {
    return { geometry, body: shape.at(matrix) as PlacedPart["body"] };
  } catch {
    // A matrix that cannot be inverted is no pose, but the vertices that it gives still make a mesh.
    const posed = { positions: posedPositions(geometry.positions, matrix), indices: geometry.indices };
    return { geometry: posed, body: new MeshShape(posed).at({}) as PlacedPart["body"] };
  }
}

function cloudOf(points: NonNullable<Model["points"]>, from: Frame, to: Frame): ModelFile["cloud"] {
  return { count: points.length / 3, bounds: convertBounds(boundsOfPoints(points), from, to) };
}

/** To leave a cloud out would report that nothing clashes with it. */
function refuseCloud(file: string, { points }: Model): void {
  if (!points) return;
  const cloud = `${file} is a cloud of ${counted(points.length / 3, "point")}`;
  throw new Error(
    `${cloud}, and has no triangles to test: make a mesh of it first, or see carom inspect for its bounds`,
  );
}

async function readFiles(files: string[], encoding: string | undefined, takesClouds: boolean): Promise<ReadFile[]> {
  const shortNames = shortNamesOf(files);
  const read: ReadFile[] = [];
  const draw = startProgress("Reading");
  for (const [i, file] of files.entries()) {
    const onProgress = (done: number, total: number): void => draw(i + done / total, files.length);
    const model = await readAnyModel(file, { encoding, onProgress }).catch((error: Error) => {
      throw error.message.startsWith(`${file} `) ? error : cannot(`read ${file}`, error);
    });
    if (!takesClouds) refuseCloud(file, model);
    draw(read.push({ ...model, file, shortName: shortNames[i] }), files.length);
  }
  return read;
}

/** One mesh for each geometry. An error is kept in its place, to be thrown where the part's name is known. */
function buildMeshes(geometries: Geometry[], pool: Pool | undefined): Promise<Map<Geometry, MeshShape | Error>> {
  return mapWithProgress("Building", pool, [...new Set(geometries)], (geometry, onProgress) => {
    const build = async (): Promise<MeshShape> => pool?.buildMesh(geometry, { onProgress }) ?? new MeshShape(geometry);
    return build().catch((error: Error) => error);
  });
}

/**
 * Reads the files, brings them to one unit and upward axis, and builds the parts whose types are tested. A part of
 * size 0 is left out with a warning.
 */
export async function loadAssembly(
  files: string[],
  options: CommonOptions & TypeFlags,
  takesClouds = false,
): Promise<Assembly> {
  checkFrameFlags(files, options);
  const read = await readFiles(files, options.encoding, takesClouds);
  const warnings = read.flatMap(({ shortName, warnings }) => warnings.map((warning) => `${shortName}: ${warning}`));
  const { frames, common: frame } = chooseFrames(read, options, warnings);
  warnings.push(...compareMapConversions(read));
  const isTested = await typeFilterOf(read, options, warnings);
  const tested = read.flatMap(({ parts }, model) => parts.filter(({ type }) => isTested(type, model)));
  const geometries = shareGeometries(tested);
  const pool = await poolFor(tested, options.threads);
  const shapes = await buildMeshes([...geometries.values()], pool);

  const measured = new Map<MeshShape, Bounds>();
  const localBoundsOf = (shape: MeshShape): Bounds => {
    if (!measured.has(shape)) measured.set(shape, boundsOf(shape));
    return measured.get(shape) as Bounds;
  };
  const draw = startProgress("Placing");
  let done = 0;
  const models = read.map(({ file, shortName, parts: source, points, format }, model): ModelFile => {
    const labels = labelsOf(file, source);
    // The rounding shows only in the file's own numbers, so it is estimated first and then scaled.
    const errorOf = format ? { IFC: ifcErrorOf, STEP: () => 0 }[format] : roundingErrors(source);
    const sagOf = format === "STEP" ? stepSags(source) : () => 0;
    const scale = scaleBetween(frames[model], frame);
    const parts = source.flatMap((part, index): PlacedPart[] => {
      const geometry = geometries.get(part);
      if (!geometry) return [];
      const label = labels[index];
      const shape = shapes.get(geometry) as MeshShape | Error;
      draw(++done, tested.length);
      try {
        if (shape instanceof Error) throw shape;
        const placed = place(shape, geometry, convertMatrix(part.matrix, frames[model], frame));
        const bounds = boundsOf(placed.body.shape, placed.body.matrix);
        const size = diagonalOf(bounds);
        const id = {
          file,
          index,
          name: part.name,
          id: part.id ?? null,
          type: part.type ?? null,
          path: part.path ?? [],
        };
        const storey = (format === "IFC" && id.path[0]) || null;
        if (shape.triangleCount > 0 && size > 0) {
          const error = scale * errorOf(part, localBoundsOf(shape));
          const localBounds = localBoundsOf(placed.body.shape);
          return [{ id, label, storey, model, bounds, localBounds, size, error, sag: scale * sagOf(part), ...placed }];
        }
        // A scale of 0 is how glTF hides a node.
        warnings.push(`${shortName}: ${label} is left out, since it has no size`);
        return [];
      } catch (error) {
        throw cannot(`use ${label} of ${file}`, error);
      }
    });
    return { file, shortName, source, parts, cloud: points && cloudOf(points, frames[model], frame) };
  });
  const parts = models.flatMap(({ parts }) => parts);
  const up = frame.up ?? (files.every((file) => Y_UP_NAME.test(file)) ? "y" : "z");
  const skippedCount = read.reduce((sum, { parts }) => sum + parts.length, 0) - tested.length;
  return { models, parts, frame, up, unit: frame.unit, isTested, skippedCount, warnings, pool };
}

/** For outputs that are passed on, which name no folder. A file's number tells it from its namesakes instead. */
export function withoutFolders(models: ModelFile[]): ModelFile[] {
  return models.map((model, i) =>
    model.shortName.includes("/") ? { ...model, shortName: `${basename(model.file)} (file ${i + 1})` } : model,
  );
}

/** The part's label, after its file's short name if the assembly has several files. */
export function titleOf({ id, label, model }: PlacedPart, { models }: Assembly): string {
  if (models.length === 1) return label;
  const { shortName } = models[model];
  return label === basename(id.file) ? shortName : `${shortName}: ${label}`;
}

/** For a part of the baseline, which may be gone. */
export function titleOfEarlier({ file, index, name }: PartId, { models }: Assembly): string {
  const label = name || `part #${index}`;
  return models.length === 1 ? label : `${models.find((model) => model.file === file)?.shortName}: ${label}`;
}
