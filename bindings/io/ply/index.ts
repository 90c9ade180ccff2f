// Reads PLY, text or binary: the header, then each element's records in turn. Only vertices, faces and strips are kept.
import { type FloatArray, newArray } from "../../runtime/check.js";
import { describe } from "../../runtime/error.js";
import type { EncodedText } from "../encoding.js";
import { checkVertexCount, Faces } from "../faces.js";
import type { Model } from "../model.js";
import { pointCloud } from "../points.js";
import { Scanner } from "../scanner.js";
import { type Element, type Property, readHeader, Scalar } from "./header.js";
import { BinaryValues, plyError, TextValues, type Values } from "./values.js";

const AXES = ["x", "y", "z"];
const STRIP_RESTART = -1;

/** Refuses counts that the file is too short to hold, before any memory is taken for them. */
function checkCounts(text: Scanner, values: Values, elements: Element[]): void {
  let bytesLeft = text.bytes.length - text.at;
  for (const { name, count, properties, at } of elements) {
    bytesLeft -= count * properties.reduce((sum, property) => sum + values.minBytes(property), 0);
    if (bytesLeft >= 0) continue;
    const problem = `the header counts ${count} of ${describe(name)}, but the file ends too soon, at byte ${text.bytes.length}`;
    throw text.error(problem, at);
  }
}

function listLength(values: Values, type: Scalar): number {
  const length = values.integer(type);
  if (length < 0) throw plyError(values, `a list has the length ${length}`);
  return length;
}

function skipProperty(values: Values, { type, lengthType }: Property): void {
  values.skip(type, lengthType === undefined ? 1 : listLength(values, lengthType));
}

function readVertices(text: Scanner, values: Values, { count, properties, at }: Element, faces: Faces): FloatArray {
  const coordinates = AXES.map((axis) => {
    const property = properties.find(({ name, lengthType }) => name === axis && lengthType === undefined);
    if (!property) throw text.error(`the vertices have no ${axis}`, at);
    return property;
  });
  const axisOf = properties.map((property) => coordinates.indexOf(property));
  const isF32 = values instanceof BinaryValues && coordinates.every(({ type }) => type === Scalar.Float32);
  checkVertexCount(count);
  const positions = newArray<FloatArray>(isF32 ? Float32Array : Float64Array, 3 * count);
  for (let vertex = 0; vertex < count; vertex++) {
    for (let i = 0; i < properties.length; i++) {
      if (axisOf[i] < 0) skipProperty(values, properties[i]);
      else {
        const value = values.number(properties[i].type);
        if (!Number.isFinite(value)) faces.noteNotFinite(vertex, values.lastOffset);
        positions[3 * vertex + axisOf[i]] = value;
      }
    }
    values.endRecord();
  }
  return positions;
}

function checkVertex(values: Values, vertex: number, vertexCount: number): number {
  if (vertex >= 0 && vertex < vertexCount) return vertex;
  throw plyError(values, `a face uses vertex ${vertex}, but the file has ${vertexCount}, counted from 0`);
}

/** Reads one list of vertex numbers, and returns whether it is long enough for a triangle. */
type ListReader = (values: Values, type: Scalar, length: number, vertexCount: number, faces: Faces) => boolean;

const readPolygon: ListReader = (values, type, length, vertexCount, faces) => {
  for (let i = 0; i < length; i++) faces.addCorner(checkVertex(values, values.integer(type), vertexCount));
  return faces.endFace() >= 3;
};

/** Triangle strips, separated by -1. A triangle that repeats a vertex only joins two strips, and is dropped. */
const readStrips: ListReader = (values, type, length, vertexCount, faces) => {
  for (let i = 0, run = 0, a = 0, b = 0; i < length; i++) {
    const c = values.integer(type);
    run = c === STRIP_RESTART ? 0 : run + 1;
    if (run > 0) checkVertex(values, c, vertexCount);
    // `run` counts the vertices of this strip. Every second triangle is reversed, so that all have one winding.
    if (run >= 3 && a !== b && b !== c && c !== a) faces.addTriangle(run % 2 ? a : b, run % 2 ? b : a, c);
    a = b;
    b = c;
  }
  return length >= 3;
};

function vertexListOf(text: Scanner, { properties, at }: Element): Property {
  const lists = properties.filter(({ lengthType }) => lengthType !== undefined);
  const corners =
    lists.find(({ name }) => /^vertex_ind(ex|ices|exes)$/.test(name)) ??
    lists.find(({ name, type }) => name.includes("vert") && type < Scalar.Float32);
  if (!corners) throw text.error("the faces have no list vertex_indices", at);
  return corners;
}

/** Returns how many records were points or lines. */
function readFaces(text: Scanner, values: Values, element: Element, vertexCount: number, faces: Faces): number {
  const { name, count, properties } = element;
  const corners = vertexListOf(text, element);
  const readList = name === "face" ? readPolygon : readStrips;
  let leftOut = 0;
  for (let face = 0; face < count; face++) {
    for (const property of properties) {
      if (property !== corners) skipProperty(values, property);
      else {
        const length = listLength(values, corners.lengthType as Scalar);
        if (!readList(values, corners.type, length, vertexCount, faces)) leftOut++;
      }
    }
    values.endRecord();
  }
  return leftOut;
}

function skipElement(values: Values, { count, properties }: Element): void {
  if (properties.length === 0) return;
  for (let record = 0; record < count; record++) {
    for (const property of properties) skipProperty(values, property);
    values.endRecord();
  }
}

export function readPly(source: EncodedText): Model {
  const text = new Scanner(source, "PLY");
  const { encoding, elements } = readHeader(text);
  const values: Values =
    encoding === "ascii"
      ? new TextValues(text)
      : new BinaryValues(text.bytes, text.at, encoding === "binary_little_endian");
  checkCounts(text, values, elements);
  const [vertices, duplicate] = elements.filter(({ name }) => name === "vertex");
  if (duplicate) throw text.error("the header declares vertices twice", duplicate.at);

  const faces = new Faces(() => values.place());
  let positions: FloatArray = new Float64Array();
  let leftOut = 0;
  for (const element of elements.filter(({ count }) => count > 0)) {
    if (element === vertices) positions = readVertices(text, values, element, faces);
    else if (element.name === "face" || element.name === "tristrips") {
      leftOut += readFaces(text, values, element, vertices?.count ?? 0, faces);
    } else {
      if (element.name === "edge") leftOut += element.count;
      skipElement(values, element);
    }
  }
  faces.checkFinite(positions.length / 3, (problem, at) => plyError(values, problem, at));
  const warnings = leftOut > 0 ? [`Points and lines were left out, ${leftOut} in all.`] : [];
  values.endFile(warnings);
  if (faces.indices.length === 0) return pointCloud(positions, warnings);
  return { parts: faces.toParts(positions, [{ name: "", ranges: [0, faces.indices.length] }]), warnings };
}
