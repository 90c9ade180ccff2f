// All that touches web-ifc. Each file gets an instance of its own, since a WebAssembly memory never shrinks, and is
// freed only with its instance.
import type { FlatMesh, IfcAPI } from "web-ifc";
import type { ExchangeFile } from "../exchange/file.js";
import { importPeer, notStarted } from "../exchange/peer.js";
import { badFile } from "../io/model.js";
import { describe } from "../runtime/error.js";
import { determinant } from "../runtime/matrix.js";

/** web-ifc's token for a reference. */
const REFERENCE = 5;
/** It counts points, both ends included. 24 sides are within 0.9% of the radius, and its default of 11 only 4%. */
const CIRCLE_SEGMENTS = 25;
/** By default it reserves 64 MiB for the tokens of any file. They take at most a few times the bytes of the text. */
const MAX_TAPE_BYTES = 2 ** 26;
const MIN_TAPE_BYTES = 2 ** 20;

export interface RawItem {
  /** One object for all its uses in an element. */
  geometry: { vertices: Float32Array; triangles: Uint32Array };
  matrix: number[];
}

export interface MesherOptions {
  wasm?: string;
  /** In place of `import`. */
  load?: () => Promise<typeof import("web-ifc")>;
}

/** web-ifc's vectors and meshes are C++ objects. */
const release = (object: object): void => (object as { delete?(): void }).delete?.();

function reverseEach(triangles: Uint32Array): void {
  for (let i = 0; i < triangles.length; i += 3) [triangles[i], triangles[i + 2]] = [triangles[i + 2], triangles[i]];
}

/**
 * web-ifc takes no function for its messages: an instance binds the console's as it is made. So the console is lent
 * for the length of one synchronous call, in which no other code can run.
 */
function withConsoleTo<T>(lines: string[], run: () => T): T {
  const { log, warn, error } = console;
  const collect = (...words: unknown[]): number => lines.push(words.join(" "));
  Object.assign(console, { log: collect, warn: collect, error: collect });
  try {
    return run();
  } finally {
    Object.assign(console, { log, warn, error });
  }
}

export class Mesher {
  private readonly model: number;

  static async start(file: ExchangeFile, { wasm, load = () => import("web-ifc") }: MesherOptions): Promise<Mesher> {
    const { IfcAPI } = await importPeer("web-ifc", "IFC", load);
    const api = new IfcAPI();
    const messages: string[] = [];
    const locate = wasm === undefined ? undefined : () => wasm;
    // On one thread, since its other module needs a worker, and only parses in parallel.
    await withConsoleTo(messages, () => api.Init(locate, true)).catch(notStarted("web-ifc/web-ifc.wasm", wasm));
    return new Mesher(api, messages, file);
  }

  private constructor(
    private readonly api: IfcAPI,
    private readonly messages: string[],
    { content, schema }: ExchangeFile,
  ) {
    const TAPE_SIZE = Math.min(MAX_TAPE_BYTES, Math.max(MIN_TAPE_BYTES, 4 * content.length));
    try {
      this.model = withConsoleTo(messages, () => api.OpenModel(content, { TAPE_SIZE, CIRCLE_SEGMENTS }));
    } catch (cause) {
      throw badFile("IFC", "the data", `web-ifc could not parse it (${messages[0] ?? cause})`, { cause });
    }
    if (this.model >= 0) return;
    if (messages.some((line) => /schema/i.test(line)))
      throw badFile(
        "IFC",
        "the header",
        `the schema ${describe(schema)} is not read: only IFC2X3, IFC4 and IFC4X3 are`,
      );
    throw badFile("IFC", "the data", `web-ifc could not parse it (${messages[0]})`);
  }

  /** The instances of these types and their subtypes. */
  idsOf(...types: string[]): number[] {
    return types.flatMap((type) => {
      const vector = this.api.GetLineIDsWithType(this.model, this.api.GetTypeCodeFromName(type), true);
      const ids = [...vector];
      release(vector);
      return ids;
    });
  }

  /** "IFCWALL" as "IfcWall". One that it does not know stays as it is. */
  spell(type: string): string {
    const name = this.api.GetNameFromTypeCode(this.api.GetTypeCodeFromName(type));
    return name.toUpperCase() === type ? name : type;
  }

  /** web-ifc meshes every representation of a shape, such as the clearance of a door, so the others are taken out. */
  keepRepresentations(shape: number, representations: number[]): void {
    const kept = representations.map((value) => ({ type: REFERENCE, value }));
    const type = this.api.GetLineType(this.model, shape);
    this.api.WriteRawLineData(this.model, { ID: shape, type, arguments: [null, null, kept] });
  }

  /** The element's items, in the file's unit, and web-ifc's first complaint about them. */
  mesh(element: number): { items: RawItem[]; complaint: string } {
    const { api, model, messages } = this;
    const items: RawItem[] = [];
    const geometries = new Map<number, RawItem["geometry"]>();
    const copy = (id: number): RawItem["geometry"] => {
      const geometry = api.GetGeometry(model, id);
      const vertices = api.GetVertexArray(geometry.GetVertexData(), geometry.GetVertexDataSize());
      const triangles = api.GetIndexArray(geometry.GetIndexData(), geometry.GetIndexDataSize());
      geometry.delete();
      return { vertices, triangles };
    };
    const onMesh = ({ geometries: placed }: FlatMesh): void => {
      for (let i = 0; i < placed.size(); i++) {
        const { geometryExpressID: id, flatTransformation: matrix } = placed.get(i);
        const geometry = geometries.get(id) ?? copy(id);
        geometries.set(id, geometry);
        // It has reversed the triangles once for each mirrored use. A part's face outwards in its own frame.
        if (determinant(matrix) < 0) reverseEach(geometry.triangles);
        items.push({ geometry, matrix });
      }
      release(placed);
    };
    messages.length = 0;
    api.StreamMeshes(model, [element], onMesh, false);
    return { items, complaint: (messages[0] ?? "").replace(/^(\[[^\]]*] ?)+/, "").trim() };
  }
}
