// Casts a three.js Raycaster's ray against Points, a Line, LineSegments or a LineLoop. A BVH finds the elements that may
// be within the threshold, and three.js's own arithmetic decides each, so the hits are its own to the last bit.
import {
  type BufferGeometry,
  type Intersection,
  type Line,
  type Points,
  type Raycaster,
  REVISION,
  Vector3,
} from "three";
import { newArray } from "../runtime/check.js";
import type { Numbers } from "../runtime/types.js";
import { LinesShape, PointCloudShape } from "../shapes/points-and-lines.js";
import { BoundingSphere, GeometrySphere } from "./bounding-sphere.js";
import { type ElementSource, type Elements, ElementTree, LocalRay } from "./element-tree.js";
import { type Attribute, cornerCount, readPacked, versionOf } from "./geometry.js";
import { AttributeWatcher } from "./update-ranges.js";

/** From this release on, a threshold is divided by the largest scale in the world. Before, by the object's mean scale. */
const USES_WORLD_SCALE = /* @__PURE__ */ Number.parseInt(REVISION, 10) >= 188;

const sphere = new BoundingSphere();
const ray = new LocalRay();
const start = new Vector3();
const end = new Vector3();
const onRay = new Vector3();
const onSegment = new Vector3();

/** How a geometry's corners make elements: element i runs from the corner `offset + step × i` to `span` corners on. */
interface Pattern {
  step: number;
  span: number;
  offset: number;
}
const POINTS: Pattern = { step: 1, span: 0, offset: 0 };
const STRIP: Pattern = { step: 1, span: 1, offset: 0 };
/** By the parity of the draw range's start. */
const PAIRS: Pattern[] = [
  { step: 2, span: 1, offset: 0 },
  { step: 2, span: 1, offset: 1 },
];

/** The tree over one geometry's elements, for all objects that draw it by one pattern. */
class GeometryElements implements ElementSource {
  static readonly #shared = new WeakMap<BufferGeometry, Map<Pattern, GeometryElements>>();
  readonly areBoxes = false;
  readonly tree = new ElementTree(this);
  readonly sphere: GeometrySphere;
  #refCount = 0;
  readonly #positions = new AttributeWatcher();
  #index: Attribute | null = null;
  #indexVersion = -1;
  #vertexCount = -1;
  /** The tree's shape has the vertices from this one to just before `#endVertex`. */
  #firstVertex = 0;
  #endVertex = 0;

  private constructor(
    readonly geometry: BufferGeometry,
    readonly pattern: Pattern,
  ) {
    this.sphere = GeometrySphere.of(geometry);
  }

  static take(geometry: BufferGeometry, pattern: Pattern): GeometryElements {
    const patterns = GeometryElements.#shared.get(geometry) ?? new Map<Pattern, GeometryElements>();
    const elements = patterns.get(pattern) ?? new GeometryElements(geometry, pattern);
    GeometryElements.#shared.set(geometry, patterns.set(pattern, elements));
    if (elements.#refCount++ === 0) {
      elements.follow();
      if (isReadable(geometry)) elements.tree.catchUp(elements.first, elements.end);
    }
    return elements;
  }

  release(): void {
    if (--this.#refCount === 0) this.tree.clear();
  }

  /** The first element that is drawn. */
  get first(): number {
    return (firstCorner(this.geometry) - this.pattern.offset) / this.pattern.step;
  }

  get end(): number {
    const { step, span, offset } = this.pattern;
    return Math.ceil((endCorner(this.geometry) - span - offset) / step);
  }

  /** Tells the tree of the edits since the last call. */
  follow(): void {
    const { index, attributes } = this.geometry;
    const { position } = attributes;
    if (index !== this.#index || versionOf(index) !== this.#indexVersion || position?.count !== this.#vertexCount) {
      this.#index = index;
      this.#indexVersion = versionOf(index);
      this.#vertexCount = position?.count;
      this.tree.clear();
    } else if (this.#positions.isCurrent(position)) return;
    else this.tree.moved(this.#positions.changes(position, this.#firstVertex, this.#endVertex));
    this.#positions.take(position);
  }

  build(first: number, end: number): Elements {
    const { index } = this.geometry;
    const { step, span, offset } = this.pattern;
    this.#firstVertex = index ? 0 : offset + step * first;
    this.#endVertex = index ? Math.floor(this.#vertexCount) : offset + step * (end - 1) + span + 1;
    const positions = this.readVertices();
    if (!index && span === 0) return new PointCloudShape({ positions });
    // A cloud has no indices, so indexed points become segments without a length.
    const indices = newArray(Uint32Array, 2 * (end - first));
    for (let i = 0, corner = offset + step * first; i < indices.length; i += 2, corner += step) {
      indices[i] = index ? index.getX(corner) : corner - this.#firstVertex;
      indices[i + 1] = index ? index.getX(corner + span) : indices[i] + span;
    }
    return new LinesShape({ positions, indices });
  }

  readVertices(vertices?: number[]): Numbers {
    return readPacked(this.geometry, this.#firstVertex, this.#endVertex, vertices);
  }
}

const firstCorner = ({ drawRange }: BufferGeometry): number => Math.max(0, drawRange.start);
const endCorner = (geometry: BufferGeometry): number =>
  Math.min(cornerCount(geometry), geometry.drawRange.start + geometry.drawRange.count);

/** If not, three.js has to answer. */
function isReadable(geometry: BufferGeometry): boolean {
  const { position } = geometry.attributes;
  return Boolean(position?.array) && position.itemSize >= 3 && Number.isInteger(firstCorner(geometry));
}

export class ElementRaycaster {
  readonly #object: Points | Line;
  readonly #isPoints: boolean;
  readonly #isPairs: boolean;
  #elements: GeometryElements;

  constructor(object: Points | Line) {
    this.#object = object;
    this.#isPoints = "isPoints" in object;
    this.#isPairs = "isLineSegments" in object;
    this.#elements = GeometryElements.take(object.geometry, this.#pattern());
  }

  #pattern(): Pattern {
    if (this.#isPairs) return PAIRS[firstCorner(this.#object.geometry) & 1];
    return this.#isPoints ? POINTS : STRIP;
  }

  release(): void {
    this.#elements.release();
  }

  /** Returns false, with no hit added, if the caller has to fall back on three.js's `raycast`. */
  cast(raycaster: Raycaster, hits: Intersection[]): boolean {
    const { geometry, matrixWorld, scale } = this.#object;
    if (geometry !== this.#elements.geometry || this.#pattern() !== this.#elements.pattern) {
      this.release();
      this.#elements = GeometryElements.take(geometry, this.#pattern());
    }
    const { threshold } = this.#isPoints ? raycaster.params.Points : raycaster.params.Line;
    const size = USES_WORLD_SCALE ? matrixWorld.getMaxScaleOnAxis() : (scale.x + scale.y + scale.z) / 3;
    const radius = Math.abs(threshold / size);
    const { x, y, z, radius: extent } = this.#elements.sphere.current;
    sphere.set(x, y, z, extent + radius).setTransformed(sphere, matrixWorld.elements, 0);
    if (sphere.isMissedBy(raycaster.ray, raycaster.near, raycaster.far)) return true;
    if (!(threshold >= 0 && radius < Infinity && isReadable(geometry) && ray.map(raycaster, matrixWorld))) return false;
    this.#castNear(raycaster, radius, hits);
    return true;
  }

  #castNear(raycaster: Raycaster, radius: number, hits: Intersection[]): void {
    const elements = this.#elements;
    const { geometry, pattern } = elements;
    const { length } = hits;
    const isNearestOnly = Boolean(raycaster.firstHitOnly);
    const test = (corner: number, next: number): void => {
      const limit = isNearestOnly && hits.length > length ? hits[length].distance : Infinity;
      const hit = this.#test(raycaster, radius * radius, corner, next, limit);
      if (hit) hits[isNearestOnly ? length : hits.length] = hit;
    };
    elements.follow();
    elements.tree.forEachNear(ray, radius, isNearestOnly, elements.first, elements.end, (element) => {
      const corner = pattern.offset + pattern.step * element;
      test(corner, corner + pattern.span);
    });
    const [first, end] = [firstCorner(geometry), endCorner(geometry)];
    if ("isLineLoop" in this.#object && end > first) test(end - 1, first);
  }

  /** The hit on the point at a corner, or on the segment from there to the corner `next`, if it is nearer than `limit`. */
  #test(raycaster: Raycaster, radiusSq: number, corner: number, next: number, limit: number): Intersection | undefined {
    const object = this.#object;
    const { index, attributes } = object.geometry;
    const vertex = index ? index.getX(corner) : corner;
    start.fromBufferAttribute(attributes.position, vertex);
    let distanceSq: number;
    if (this.#isPoints) {
      distanceSq = ray.distanceSqToPoint(start);
      if (!(distanceSq < radiusSq)) return undefined;
      ray.closestPointToPoint(start, onRay);
    } else {
      end.fromBufferAttribute(attributes.position, index ? index.getX(next) : next);
      distanceSq = ray.distanceSqToSegment(start, end, onRay, onSegment);
      if (!(distanceSq <= radiusSq)) return undefined;
    }
    const distance = raycaster.ray.origin.distanceTo(onRay.applyMatrix4(object.matrixWorld));
    if (distance < raycaster.near || distance > raycaster.far || distance >= limit) return undefined;
    if (this.#isPoints) {
      const distanceToRay = Math.sqrt(distanceSq);
      const point = onRay.clone();
      return { distance, distanceToRay, point, index: vertex, face: null, faceIndex: null, barycoord: null, object };
    }
    const point = onSegment.clone().applyMatrix4(object.matrixWorld);
    return { distance, point, index: corner, face: null, faceIndex: null, barycoord: null, object };
  }
}
