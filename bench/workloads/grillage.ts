// A steel grillage: layers of I-beams, end to end, each layer resting crosswise on the last. It stands askew to the axes.
import { closeSync, openSync, writeFileSync, writeSync } from "node:fs";
import { readModel } from "carom/io";

const [LENGTH, HEIGHT, WIDTH, WEB, FLANGE, FILLET] = [4, 0.3, 0.15, 0.007, 0.011, 0.015];
const FILLET_STEPS = 5;
/** A layer has this many rows, of half as many beams. */
const ROWS = 50;
export const BEAMS_PER_LAYER = (ROWS * ROWS) / 2;
/** In every second row, one beam is pushed this far into the next. */
const PUSH = 0.05;
const SKEW = 0.5;

/** How many pairs cross and how many touch. A pushed beam leaves the one behind it. */
export function relationsOf(layers: number): { crossing: number; touching: number } {
  const joints = ROWS * (ROWS / 2 - 1);
  return { crossing: (layers * ROWS) / 2, touching: layers * (joints - ROWS) + (layers - 1) * ROWS * ROWS };
}

/** The section, as [y, z]. */
function outline(): number[][] {
  const fillet = Array.from({ length: FILLET_STEPS + 1 }, (_, step) => {
    const angle = (step * Math.PI) / 2 / FILLET_STEPS;
    return [HEIGHT / 2 - FLANGE - FILLET * (1 - Math.sin(angle)), WEB / 2 + FILLET * (1 - Math.cos(angle))];
  });
  const quarter = [...fillet, [HEIGHT / 2 - FLANGE, WIDTH / 2], [HEIGHT / 2, WIDTH / 2]];
  const half = [...quarter, ...quarter.map(([y, z]) => [y, -z]).reverse()];
  return [...half, ...half.map(([y, z]) => [-y, -z])];
}

const SECTION = outline();
const CORNERS = [0, LENGTH].flatMap((x) => SECTION.map(([y, z]) => [x, y, z]));
export const BEAM_TRIANGLES = 4 * SECTION.length - 4;

/** The faces in OBJ, by numbers that count back from the last vertex. */
function faces(): string {
  const count = SECTION.length;
  const ring = SECTION.map((_, i) => i);
  const sides = ring.map((i) => [i, i + count, ((i + 1) % count) + count, (i + 1) % count]);
  const all = [ring, ring.map((i) => 2 * count - 1 - i), ...sides];
  return all.map((face) => `f ${face.map((i) => i - 2 * count).join(" ")}\n`).join("");
}

/** A beam's turn about y, and where it starts. */
function placeOf(beam: number): { angle: number; start: number[] } {
  const layer = Math.floor(beam / BEAMS_PER_LAYER);
  const [row, place] = [beam % ROWS, Math.floor((beam % BEAMS_PER_LAYER) / ROWS)];
  const along = place * LENGTH + (place === 7 && row % 2 === 0 ? PUSH : 0);
  const across = ((row + 0.5) * LENGTH) / 2;
  const start = turned(SKEW, layer % 2 ? [across, layer * HEIGHT, along] : [along, layer * HEIGHT, across]);
  return { angle: SKEW - ((layer % 2) * Math.PI) / 2, start };
}

function turned(angle: number, [x, y, z]: number[]): number[] {
  return [x * Math.cos(angle) + z * Math.sin(angle), y, z * Math.cos(angle) - x * Math.sin(angle)];
}

const vertexLines = (points: number[][]): string =>
  points.map(([x, y, z]) => `v ${x.toFixed(6)} ${y.toFixed(6)} ${z.toFixed(6)}\n`).join("");

/** Every beam has vertices of its own. */
export function writeObj(path: string, layers: number): void {
  const [file, faceLines] = [openSync(path, "w"), faces()];
  for (let beam = 0; beam < layers * BEAMS_PER_LAYER; beam++) {
    const { angle, start } = placeOf(beam);
    const points = CORNERS.map((corner) => turned(angle, corner).map((value, axis) => value + start[axis]));
    writeSync(file, `o beam ${beam}\n${vertexLines(points)}${faceLines}`);
  }
  closeSync(file);
}

/** Every beam is an instance of one mesh. */
export async function writeGlb(path: string, layers: number): Promise<void> {
  const [{ positions, indices }] = (await readModel(vertexLines(CORNERS) + faces())).parts;
  const views = [Float32Array.from(positions), indices].map((array) => Buffer.from(array.slice().buffer));
  const binary = Buffer.concat(views);
  const nodes = Array.from({ length: layers * BEAMS_PER_LAYER }, (_, beam) => {
    const { angle, start } = placeOf(beam);
    const rotation = [0, Math.sin(angle / 2), 0, Math.cos(angle / 2)].map(Math.fround);
    return { name: `beam ${beam}`, mesh: 0, translation: start.map(Math.fround), rotation };
  });
  const text = JSON.stringify({
    asset: { version: "2.0" },
    scenes: [{ nodes: [...nodes.keys()] }],
    nodes,
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, indices: 1 }] }],
    accessors: [
      { bufferView: 0, componentType: 5126, type: "VEC3", count: CORNERS.length },
      { bufferView: 1, componentType: 5125, type: "SCALAR", count: indices.length },
    ],
    bufferViews: views.map(({ length }, i) => ({ buffer: 0, byteOffset: i * views[0].length, byteLength: length })),
    buffers: [{ byteLength: binary.length }],
  });
  const json = Buffer.from(text.padEnd(4 * Math.ceil(text.length / 4)));
  const word = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
  const header = [Buffer.from("glTF"), word(2), word(28 + json.length + binary.length)];
  const chunks = [word(json.length), Buffer.from("JSON"), json, word(binary.length), Buffer.from("BIN\0"), binary];
  writeFileSync(path, Buffer.concat([...header, ...chunks]));
}
