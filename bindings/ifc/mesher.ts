// All that touches web-ifc. Each file gets an instance of its own, since a WebAssembly memory never shrinks, and is
// freed only with its instance.
import type { FlatMesh, IfcAPI } from "web-ifc";
import { type ExchangeFile, idOf, idsOf } from "../exchange/file.js";
import { importPeer, notStarted } from "../exchange/peer.js";
import { badFile } from "../io/model.js";
import { describe } from "../runtime/error.js";
import { determinant } from "../runtime/matrix.js";

/** With web-ifc's token for a reference. */
const referenceTo = (value: number): object => ({ type: 5, value });
// The places of attributes, which are the same in all schemas.
const [MAPPING_SOURCE, MAPPED_REPRESENTATION, REPRESENTATIONS, ITEMS, SCALE] = [0, 1, 2, 3, 3];
const OTHER_SCALES = {
  IFCCARTESIANTRANSFORMATIONOPERATOR2DNONUNIFORM: [4],
  IFCCARTESIANTRANSFORMATIONOPERATOR3DNONUNIFORM: [5, 6],
};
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

export interface Meshed {
  /** In the file's unit. */
  items: RawItem[];
  /** The first of web-ifc's complaints, or "". */
  complaint: string;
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
    private readonly file: ExchangeFile,
  ) {
    const { content, schema } = file;
    const TAPE_SIZE = Math.min(MAX_TAPE_BYTES, Math.max(MIN_TAPE_BYTES, 4 * content.length));
    try {
      this.model = withConsoleTo(messages, () => api.OpenModel(content, { TAPE_SIZE, CIRCLE_SEGMENTS }));
      if (this.model >= 0) this.completeScales();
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

  /** Changes attributes of an instance, by their places. With `as`, it changes a copy of that number instead. */
  private write(id: number, changes: Record<number, unknown>, as = id): number {
    const line = this.api.GetRawLineData(this.model, id);
    this.api.WriteRawLineData(this.model, { ...line, ID: as, arguments: Object.assign(line.arguments, changes) });
    return as;
  }

  private copy(id: number, changes: Record<number, unknown>): number {
    return this.write(id, changes, this.api.GetMaxExpressID(this.model) + 1);
  }

  /** An axis without a scale of its own has that of the first axis. web-ifc takes 1. */
  private completeScales(): void {
    for (const [type, places] of Object.entries(OTHER_SCALES)) {
      for (const id of this.file.idsOfType(type)) {
        const { values } = this.file.get(id);
        if (typeof values[SCALE] !== "number" || places.every((place) => values[place] !== null)) continue;
        // It reads numbers out as text, which it cannot write back, so all are given anew.
        this.write(id, Object.fromEntries([SCALE, ...places].map((place) => [place, values[place] ?? values[SCALE]])));
      }
    }
  }

  /** web-ifc meshes every representation of a shape, such as the clearance of a door, so the others are taken out. */
  keepRepresentations(shape: number, representations: number[]): void {
    this.write(shape, { [REPRESENTATIONS]: representations.map(referenceTo) });
  }

  /** A new representation for each use of an item in this one, through any mapped items. */
  private split(representation: number): number[] {
    const items = idsOf(this.file.get(representation).values[ITEMS]).flatMap((item) => {
      const { type, values } = this.file.get(item);
      if (type !== "IFCMAPPEDITEM") return [item];
      const map = idOf(values[MAPPING_SOURCE]);
      return this.split(idOf(this.file.get(map).values[MAPPED_REPRESENTATION]))
        .map((inner) => this.copy(map, { [MAPPED_REPRESENTATION]: referenceTo(inner) }))
        .map((inner) => this.copy(item, { [MAPPING_SOURCE]: referenceTo(inner) }));
    });
    return items.map((item) => this.copy(representation, { [ITEMS]: [referenceTo(item)] }));
  }

  /** `bodies` are the representations that the element's shape has kept. */
  mesh(element: number, shape: number, bodies: number[], hasOpenings: boolean): Meshed {
    const whole = this.meshOnce(element);
    // web-ifc complains of a mapped item only until it has cached it. Any change to the model empties that cache.
    if (whole.complaint) this.keepRepresentations(shape, bodies);
    const isRepeated = new Set(whole.items.map(({ geometry }) => geometry)).size < whole.items.length;
    if (!isRepeated || !hasOpenings) return whole;
    // web-ifc keeps one mesh for all uses of an item, so an opening in one has cut them all. Each is meshed alone.
    const items = bodies
      .flatMap((body) => this.split(body))
      .flatMap((representation) => {
        this.keepRepresentations(shape, [representation]);
        return this.meshOnce(element).items;
      });
    this.keepRepresentations(shape, bodies);
    return { items, complaint: whole.complaint };
  }

  private meshOnce(element: number): Meshed {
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
