// What the command writes into the page, and the page's script reads.
import type { Vec3 } from "../../index.js";
import type { PartId } from "../assembly.js";
import type { Finding } from "../findings.js";
import type { Bounds } from "../measure.js";

export interface ReportGeometry {
  /** Base64 of f32 triples, measured from the geometry's own centre, so that f32 loses few digits. */
  positions: string;
  /** Base64 of u32 triples. */
  indices: string;
}

/** A part as it is drawn. */
export interface ReportBody extends Bounds {
  /** Its index in `geometries`, or -1 for a part that is drawn as its AABB. */
  geometry: number;
  /** From the centred positions to the world: 16 numbers in column-major order. */
  matrix: number[];
}

/** A part as it is listed. */
export interface ReportPart extends Pick<PartId, "name" | "id" | "type" | "path"> {
  /** Its index in `files`. */
  file: number;
  storey: string | null;
  /** Its index in `bodies`, or -1 for a part that only the baseline has. */
  body: number;
}

interface Sides extends Pick<Finding, "relation" | "between"> {
  /** `a` and `b` are indices in `parts`. */
  a: number;
  b: number;
}

export interface ReportClash extends Sides, Pick<Finding, "status" | "volume" | "open" | "bounds"> {
  /** Its place in the command's list, from 1. */
  number: number;
  /** An overlap has a depth and perhaps a volume, and any other pair a gap. */
  depth: number | null;
  gap: number | null;
  /** Midway between the two parts' points. */
  point: Vec3;
}

export interface ReportResolved extends Sides {
  status: "resolved";
}

export type Pair = ReportClash | ReportResolved;

export interface Report {
  /** Without their folders, so two may have one name. */
  files: string[];
  summary: string;
  settings: string;
  warnings: string[];
  up: "y" | "z";
  isUpGuessed: boolean;
  /** Metres to one unit. */
  unit?: number;
  parts: ReportPart[];
  /** The clashes from the worst, then the resolved pairs. */
  pairs: Pair[];
  geometries: ReportGeometry[];
  bodies: ReportBody[];
}

/** It is not resolved, so it has measures and a place. */
export const isPresent = (pair: Pair): pair is ReportClash => pair.status !== "resolved";
