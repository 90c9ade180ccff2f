// The triangles and poses that the HTML report draws.
import type { Assembly } from "./assembly.js";
import type { Finding } from "./findings.js";
import { boundsOf, type Geometry, posedPositions, vectorOf } from "./measure.js";
import type { Report, ReportBody, ReportGeometry } from "./viewer/report.js";

/** Counted before base64. A browser still opens such a page, which is far below JavaScript's limit on a string. */
const MAX_GEOMETRY_BYTES = 96 * 2 ** 20;

function base64Of(array: Float32Array | Uint32Array): string {
  return Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString("base64");
}

/** Encodes the geometries, worst clashes first. A part that does not fit `MAX_GEOMETRY_BYTES` is drawn as a box. */
export function packGeometry(assembly: Assembly, findings: Finding[]): Pick<Report, "geometries" | "bodies"> {
  const geometries: ReportGeometry[] = [];
  const packed = new Map<Geometry, { index: number; centre: number[] }>();
  let bytesLeft = MAX_GEOMETRY_BYTES;
  for (const { geometry, body } of [...findings.flatMap(({ a, b }) => [a, b]), ...assembly.parts]) {
    const { positions, indices } = geometry;
    const bytes = 4 * (positions.length + indices.length);
    if (packed.has(geometry) || bytes > bytesLeft) continue;
    bytesLeft -= bytes;
    const { min, max } = boundsOf(body.shape);
    const centre = vectorOf((axis) => (min[axis] + max[axis]) / 2);
    const centred = new Float32Array(positions.length).map((_, i) => positions[i] - centre[i % 3]);
    packed.set(geometry, { index: geometries.length, centre });
    geometries.push({ positions: base64Of(centred), indices: base64Of(indices) });
  }
  const bodies = assembly.parts.map((part): ReportBody => {
    const { index = -1, centre = [0, 0, 0] } = packed.get(part.geometry) ?? {};
    const matrix = Array.from(part.body.matrix);
    // The positions are measured from `centre`, so the translation (entries 12 to 14) becomes the posed centre.
    matrix.splice(12, 3, ...posedPositions(centre, matrix));
    return { ...part.bounds, geometry: index, matrix };
  });
  return { geometries, bodies };
}
