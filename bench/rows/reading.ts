// From a file's bytes in memory to arrays, against three.js's loaders.
import { readModel } from "carom/io";
import type { BufferGeometry, Mesh as ThreeMesh } from "three";
import { OBJLoader } from "three/addons/loaders/OBJLoader.js";
import { PLYLoader } from "three/addons/loaders/PLYLoader.js";
import { STLLoader } from "three/addons/loaders/STLLoader.js";
import { checkTotal } from "../harness/agreement.js";
import { formatCount } from "../harness/report.js";
import { Disagreement, type Row } from "../harness/row.js";
import { raceAsync } from "../harness/timing.js";
import { binaryPly, binaryStl, obj, textPly, textStl } from "../workloads/files.js";
import type { Mesh, Model, Models } from "../workloads/meshes.js";

interface Format {
  name: string;
  write(mesh: Mesh): Uint8Array<ArrayBuffer>;
  load(buffer: ArrayBuffer): BufferGeometry;
}

const loadObj = (buffer: ArrayBuffer): BufferGeometry =>
  (new OBJLoader().parse(new TextDecoder().decode(buffer)).children[0] as ThreeMesh).geometry;
const loadStl = (buffer: ArrayBuffer): BufferGeometry => new STLLoader().parse(buffer);
const loadPly = (buffer: ArrayBuffer): BufferGeometry => new PLYLoader().parse(buffer);

const FORMATS: Format[] = [
  { name: "OBJ", write: (mesh) => obj(mesh, (value) => value.toFixed(6)), load: loadObj },
  { name: "OBJ of 17 digits", write: (mesh) => obj(mesh, (value) => value.toPrecision(17)), load: loadObj },
  { name: "text STL", write: textStl, load: loadStl },
  { name: "binary STL", write: binaryStl, load: loadStl },
  { name: "text PLY", write: textPly, load: loadPly },
  { name: "binary PLY", write: binaryPly, load: loadPly },
];

/** three.js keeps f32, so that is the precision at which every corner must be the same. */
function checkSameCorners(
  { positions, indices }: Record<"positions" | "indices", ArrayLike<number>>,
  geometry: BufferGeometry,
): void {
  const theirs = (geometry.index ? geometry.toNonIndexed() : geometry).attributes.position.array;
  checkTotal("corners from three.js", theirs.length / 3, indices.length);
  for (let i = 0; i < theirs.length; i++) {
    const ours = Math.fround(positions[3 * indices[Math.floor(i / 3)] + (i % 3)]);
    if (ours !== theirs[i]) throw new Disagreement(`coordinate ${i} is ${ours}, but ${theirs[i]} from three.js`);
  }
}

function readingRow(model: Model, { name, write, load }: Format): Row {
  return {
    name: `reading ${name}, ${model.name}`,
    unit: "ms",
    async run({ libraries, note }) {
      const bytes = write(model.load());
      const [part] = (await readModel(bytes)).parts;
      checkSameCorners(part, load(bytes.buffer));
      note(`${formatCount(bytes.length)} bytes; all ${formatCount(part.indices.length)} corners agree`);
      const readers = [
        { name: "carom", job: (): unknown => readModel(bytes) },
        { name: "three.js", job: (): unknown => load(bytes.buffer) },
      ];
      return raceAsync(readers.slice(0, libraries.length));
    },
  };
}

export const readingRows = ({ main }: Models): Row[] => FORMATS.map((format) => readingRow(main, format));
