// Reads the XML of one model file of a 3MF: its unit, its objects and its build. References are not followed yet.
import { newArray } from "../../runtime/check.js";
import { describe } from "../../runtime/error.js";
import { IDENTITY } from "../../runtime/matrix.js";
import { compactVertices, copyVertices } from "../compact.js";
import { NumberList } from "../list.js";
import type { Part } from "../model.js";
import type { ZipEntry } from "../zip.js";
import { checkRequired, PRODUCTION, warnIfShaping } from "./extensions.js";
import type { Package } from "./package.js";
import { type ChildReader, parseDecimal, readXml, type XmlElement } from "./xml.js";

const METRES = new Map(
  Object.entries({ micron: 1e-6, millimeter: 1e-3, centimeter: 1e-2, inch: 0.0254, foot: 0.3048, meter: 1 }),
);
const OBJECT_TYPES = ["model", "solidsupport", "support", "surface", "other"];

/** Each is empty where the file has none. */
export interface Labels {
  name: string;
  partNumber: string;
  uuid: string;
}

export const NO_LABELS: Labels = { name: "", partNumber: "", uuid: "" };

/** Ranges of its file's vertices and triangles. The triangles number the vertices from `firstVertex`. */
export interface MeshRange {
  firstVertex: number;
  vertexCount: number;
  firstTriangle: number;
  triangleCount: number;
}

export interface ModelObject extends Labels {
  type: string;
  mesh?: MeshRange;
  components: Reference[];
}

/** An item of the build, or a component of an object. */
export interface Reference extends Labels {
  /** An object's id, or the object itself if it has none. */
  target: number | ModelObject;
  /** The model file that has the object, or empty for the same file. */
  path: string;
  matrix: readonly number[];
  line: number;
}

/** 3MF lists 4 rows of 3 for row vectors, which are the 4 columns of a matrix for column vectors. */
function transformOf(element: XmlElement): readonly number[] {
  const text = element.text("transform").trim();
  if (!text) return IDENTITY;
  const numbers = text.split(/\s+/, 13).map(parseDecimal);
  if (numbers.length !== 12 || !numbers.every(Number.isFinite))
    throw element.badAttribute("transform", "12 finite numbers");
  return IDENTITY.map((entry, i) => (i % 4 === 3 ? entry : numbers[i - (i >> 2)]));
}

const labelsOf = (element: XmlElement): Labels => ({
  name: element.text("name"),
  partNumber: element.text("partnumber"),
  uuid: element.text("UUID", PRODUCTION),
});

export class ModelFile {
  /** In metres. */
  unit = 0;
  readonly objects = new Map<number, ModelObject>();
  build?: Reference[];
  /** That of the root element, so that files from before version 1.0 are read too. */
  private namespace = "";
  private readonly coordinates = new NumberList(Float64Array);
  private readonly corners = new NumberList(Uint32Array);
  private marks = new Uint32Array();

  private constructor(
    readonly entry: ZipEntry,
    private readonly container: Package,
  ) {}

  static async read(entry: ZipEntry, container: Package): Promise<ModelFile> {
    const file = new ModelFile(entry, container);
    await readXml(entry, (element) => file.readModel(element));
    file.marks = newArray(Uint32Array, file.coordinates.length / 3);
    return file;
  }

  /** New arrays, with only the vertices that the triangles use. */
  arraysOf(mesh: MeshRange): Pick<Part, "positions" | "indices"> {
    const { firstVertex, vertexCount, firstTriangle, triangleCount } = mesh;
    const all = this.coordinates.items.subarray(3 * firstVertex, 3 * (firstVertex + vertexCount));
    const corners = this.corners.items.subarray(3 * firstTriangle, 3 * (firstTriangle + triangleCount));
    const indices = newArray(Uint32Array, corners);
    const used = compactVertices(indices, this.marks.subarray(0, vertexCount));
    return { positions: copyVertices(all, used), indices };
  }

  /** Empty for an element of an extension. */
  private nameOf({ tag }: XmlElement): string {
    return tag.uri === this.namespace ? tag.local : "";
  }

  /** Reads children that must all have one name. To skip a misspelt vertex would renumber the others. */
  private each(name: string, read: (element: XmlElement) => void): ChildReader {
    return (element) => {
      const found = this.nameOf(element);
      if (found === name) read(element);
      else if (found) throw element.error(`expected <${name}>, but found ${describe(found)}`);
    };
  }

  private readModel(model: XmlElement): ChildReader {
    const { local, uri, ns } = model.tag;
    if (local !== "model") throw model.error(`expected <model>, but found ${describe(local)}`);
    this.namespace = uri;
    const unit = METRES.get(model.text("unit").trim() || "millimeter");
    if (!unit) throw model.badAttribute("unit", [...METRES.keys()].join(" or "));
    this.unit = unit;
    for (const prefix of model.text("requiredextensions").match(/\S+/g) ?? [])
      checkRequired(ns[prefix] ?? prefix, this.container.warnings);

    return (element) => {
      const name = this.nameOf(element);
      if (name === "resources")
        return (child) => (this.nameOf(child) === "object" ? this.readObject(child) : undefined);
      if (name !== "build") return undefined;
      this.build ??= [];
      return this.readReferences("item", this.build);
    };
  }

  private readReferences(name: string, list: Reference[]): ChildReader {
    return this.each(name, (element) => {
      this.container.countRecord();
      const target = element.wholeNumber("objectid");
      const path = element.text("path", PRODUCTION);
      list.push({ target, path, matrix: transformOf(element), line: element.line, ...labelsOf(element) });
    });
  }

  private readObject(element: XmlElement): ChildReader {
    this.container.countRecord();
    const id = element.wholeNumber("id");
    if (this.objects.has(id)) throw element.error(`two objects have the id ${id}`);
    const type = OBJECT_TYPES.find((type) => type === (element.text("type").trim() || "model"));
    if (!type) throw element.badAttribute("type", OBJECT_TYPES.join(" or "));
    const object: ModelObject = { type, components: [], ...labelsOf(element) };
    this.objects.set(id, object);

    return (child) => {
      const name = this.nameOf(child);
      if (name !== "mesh" && name !== "components") return void warnIfShaping(child.tag.uri, this.container.warnings);
      if (object.mesh || object.components.length > 0)
        throw child.error(`object ${id} has more than one mesh or list of components`);
      if (name === "components") return this.readReferences("component", object.components);
      const [firstVertex, firstTriangle] = [this.coordinates.length / 3, this.corners.length / 3];
      object.mesh = { firstVertex, vertexCount: 0, firstTriangle, triangleCount: 0 };
      return this.readMesh(object.mesh);
    };
  }

  private readMesh(mesh: MeshRange): ChildReader {
    const { coordinates, corners } = this;
    const readVertex = (vertex: XmlElement): void => {
      for (const axis of ["x", "y", "z"]) coordinates.push(vertex.number(axis));
      mesh.vertexCount++;
    };
    const readTriangle = (triangle: XmlElement): void => {
      for (const corner of ["v1", "v2", "v3"]) {
        const vertex = triangle.wholeNumber(corner);
        if (vertex >= mesh.vertexCount)
          throw triangle.badAttribute(corner, `a vertex number below ${mesh.vertexCount}`);
        corners.push(vertex);
      }
      mesh.triangleCount++;
    };
    return (element) => {
      const name = this.nameOf(element);
      if (name === "vertices") return this.each("vertex", readVertex);
      if (name === "triangles") return this.each("triangle", readTriangle);
      return void warnIfShaping(element.tag.uri, this.container.warnings);
    };
  }
}
