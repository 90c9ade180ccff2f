// Loads the model files of a command as one assembly: each part a mesh at its pose, with one mesh for all instances.
import { basename } from "node:path";
import { MeshShape, type Placed } from "../index.js";
import { type Model, type Part, readModelFile } from "../io/index.js";
import type { Pool } from "../parallel/index.js";
import { cannot } from "./files.js";
import { counted } from "./format.js";
import { type Bounds, boundsOf, diagonalOf, type Geometry, posedPositions } from "./measure.js";
import { labelsOf, shortNamesOf } from "./names.js";
import { roundingErrors } from "./precision.js";
import { startProgress } from "./terminal.js";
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
}

export interface ModelFile {
  file: string;
  /** As little of the end of `file` as tells it from the others. */
  shortName: string;
  /** The parts that have something to test. */
  parts: PlacedPart[];
  /** Those of a point cloud, which has no parts. */
  points: Model["points"];
}

export interface Assembly {
  models: ModelFile[];
  /** The parts of all the files, in order. */
  parts: PlacedPart[];
  /** The upward axis: as the files tell, or else a guess from their names. */
  up: "y" | "z";
  /** Metres to one unit, where it is known. */
  unit?: number;
  warnings: string[];
  pool?: Pool;
}

/** The flags of every command. */
export interface CommonOptions {
  json?: boolean;
  threads?: number;
  encoding?: string;
}

async function readFile(file: string, encoding: string | undefined, warnings: string[]): Promise<Model> {
  try {
    const model = await readModelFile(file, { encoding });
    for (const warning of model.warnings) warnings.push(`${file}: ${warning}`);
    return model;
  } catch (error) {
    throw (error as Error).message.includes(file) ? error : cannot(`read ${file}`, error);
  }
}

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

/** To leave a cloud out would report that nothing clashes with it. */
function refuseCloud(file: string, { points }: Model): void {
  if (!points) return;
  const cloud = `${file} is a cloud of ${counted(points.length / 3, "point")}`;
  throw new Error(
    `${cloud}, and has no triangles to test: make a mesh of it first, or see carom inspect for its bounds`,
  );
}

/** Reads the files, and builds one mesh per geometry. A part of size 0 is left out with a warning. */
export async function loadAssembly(
  files: string[],
  { threads, encoding }: CommonOptions,
  takesClouds = false,
): Promise<Assembly> {
  const warnings: string[] = [];
  const read: Model[] = [];
  const draw = startProgress("Reading");
  for (const file of files) {
    const model = await readFile(file, encoding, warnings);
    if (!takesClouds) refuseCloud(file, model);
    draw(read.push(model), files.length);
  }

  const partsByFile = read.map(({ parts }) => parts);
  const geometries = shareGeometries(partsByFile.flat());
  const pool = await poolFor(partsByFile.flat(), threads);
  const shapes = await mapWithProgress("Building", pool, [...new Set(geometries.values())], (geometry, onProgress) => {
    const build = async (): Promise<MeshShape> => pool?.buildMesh(geometry, { onProgress }) ?? new MeshShape(geometry);
    // The error is thrown below, where the part's name is known.
    return build().catch((error: Error) => error);
  });

  const measured = new Map<MeshShape, Bounds>();
  const localBoundsOf = (shape: MeshShape): Bounds => {
    if (!measured.has(shape)) measured.set(shape, boundsOf(shape));
    return measured.get(shape) as Bounds;
  };
  const shortNames = shortNamesOf(files);
  const models = files.map((file, i): ModelFile => {
    const labels = labelsOf(file, partsByFile[i]);
    const errorOf = roundingErrors(partsByFile[i]);
    const parts = partsByFile[i].flatMap((part, index): PlacedPart[] => {
      const label = labels[index];
      const geometry = geometries.get(part) as Geometry;
      const shape = shapes.get(geometry) as MeshShape | Error;
      try {
        if (shape instanceof Error) throw shape;
        const placed = place(shape, geometry, part.matrix);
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
        const storey = /^Ifc/.test(id.type ?? "") ? (id.path[0] ?? null) : null;
        if (shape.triangleCount > 0 && size > 0) {
          const error = errorOf(part, localBoundsOf(shape));
          return [
            {
              id,
              label,
              storey,
              model: i,
              bounds,
              localBounds: localBoundsOf(placed.body.shape),
              size,
              error,
              ...placed,
            },
          ];
        }
        // A scale of 0 is how glTF hides a node.
        warnings.push(`${file}: ${label} is left out, since it has no size`);
        return [];
      } catch (error) {
        throw cannot(`use ${label} of ${file}`, error);
      }
    });
    return { file, shortName: shortNames[i], parts, points: read[i].points };
  });
  const up = files.every((file) => Y_UP_NAME.test(file)) ? "y" : "z";
  return { models, parts: models.flatMap(({ parts }) => parts), up, warnings, pool };
}

/** The part's label, after its file's short name if the assembly has several files. */
export function titleOf({ id, label, model }: PlacedPart, { models }: Assembly): string {
  if (models.length === 1) return label;
  const { shortName } = models[model];
  return label === basename(id.file) ? shortName : `${shortName}: ${label}`;
}
