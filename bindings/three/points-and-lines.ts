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
import { type Attribute, cornerCount, readPacked, readPositions, versionOf } from "./geometry.js";
import { AttributeWatcher } from "./update-ranges.js";

/** From this release on, a threshold is divided by the largest scale in the world. Before, by the object's mean scale. */
const USES_WORLD_SCALE = /* @__PURE__ */ Number.parseInt(REVISION, 10) >= 188;

const sphere = new BoundingSphere();
const ray = new LocalRay();
const a = new Vector3();
const b = new Vector3();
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
  ) {}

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

/** Visits those vertices of a span that may be within `radius` of the line of `ray`, several times as fast as three.js. */
function scanPoints(
  geometry: BufferGeometry,
  first: number,
  end: number,
  radius: number,
  visit: (vertex: number) => void,
): void {
  if (end <= first) return;
  const { positions, stride = 3, offset = 0 } = readPositions(geometry, first, end);
  const { x: ox, y: oy, z: oz } = ray.origin;
  const { x: dx, y: dy, z: dz } = ray.direction;
  const reachSq = (radius + ray.slack) ** 2;
  for (let vertex = first, at = offset; vertex < end; vertex++, at += stride) {
    const x = positions[at] - ox;
    const y = positions[at + 1] - oy;
    const z = positions[at + 2] - oz;
    const along = x * dx + y * dy + z * dz;
    // The difference of the two squares is off by less than 2^-48 of the first.
    if ((1 - 2 ** -44) * (x * x + y * y + z * z) - along * along <= reachSq) visit(vertex);
  }
}

export class ElementRaycaster {
  readonly #object: Points | Line;
  readonly #isPoints: boolean;
  readonly #isPairs: boolean;
  #elements: GeometryElements;
  #sphere: GeometrySphere;

  constructor(object: Points | Line) {
    this.#object = object;
    this.#isPoints = "isPoints" in object;
    this.#isPairs = "isLineSegments" in object;
    this.#elements = GeometryElements.take(object.geometry, this.#pattern());
    this.#sphere = GeometrySphere.of(object.geometry);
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
    const { threshold } = this.#isPoints ? raycaster.params.Points : raycaster.params.Line;
    if (geometry !== this.#sphere.geometry) this.#sphere = GeometrySphere.of(geometry);
    // To measure vertices that keep moving, as particles do, would cost more than to try them all.
    const around = this.#sphere.isCurrent || !this.#follow().tree.lags ? this.#sphere.current : undefined;
    // Most objects end here. No direction is stretched by over √3 times the largest scale.
    const inner = USES_WORLD_SCALE ? 0 : Math.abs((3 * threshold) / (scale.x + scale.y + scale.z));
    if (around?.isFarFrom(raycaster.ray, matrixWorld.elements, inner, USES_WORLD_SCALE ? 2 * threshold : 0))
      return true;
    const size = USES_WORLD_SCALE ? matrixWorld.getMaxScaleOnAxis() : (scale.x + scale.y + scale.z) / 3;
    const radius = Math.abs(threshold / size);
    if (around) {
      sphere.set(around.x, around.y, around.z, around.radius + radius).setTransformed(sphere, matrixWorld.elements, 0);
      if (sphere.isMissedBy(raycaster.ray, raycaster.near, raycaster.far)) return true;
    }
    if (!(threshold >= 0 && radius < Infinity && isReadable(geometry) && ray.map(raycaster, matrixWorld))) return false;
    this.#castNear(raycaster, radius, hits);
    return true;
  }

  #follow(): GeometryElements {
    const { geometry } = this.#object;
    if (geometry !== this.#elements.geometry || this.#pattern() !== this.#elements.pattern) {
      this.release();
      this.#elements = GeometryElements.take(geometry, this.#pattern());
    }
    this.#elements.follow();
    return this.#elements;
  }

  #castNear(raycaster: Raycaster, radius: number, hits: Intersection[]): void {
    const object = this.#object;
    const { geometry, pattern, tree, first, end } = this.#follow();
    const {
      index,
      attributes: { position },
    } = geometry;
    const { length } = hits;
    const isNearestOnly = Boolean(raycaster.firstHitOnly);
    const radiusSq = radius * radius;
    /** Adds the hit whose point on the ray is `onRay`, for its caller to complete, unless it is out of range. */
    const add = (number: number): Intersection | undefined => {
      const distance = raycaster.ray.origin.distanceTo(onRay.applyMatrix4(object.matrixWorld));
      if (distance < raycaster.near || distance > raycaster.far) return undefined;
      const at = isNearestOnly ? length : hits.length;
      if (at < hits.length && distance >= hits[at].distance) return undefined;
      hits[at] = {
        distance,
        point: onRay.clone(),
        index: number,
        face: null,
        faceIndex: null,
        barycoord: null,
        object,
      };
      return hits[at];
    };
    const tryPoint = (corner: number): void => {
      const vertex = index ? index.getX(corner) : corner;
      const distanceSq = ray.distanceSqToPoint(a.fromBufferAttribute(position, vertex));
      if (!(distanceSq < radiusSq)) return;
      ray.closestPointToPoint(a, onRay);
      const hit = add(vertex);
      if (hit) hit.distanceToRay = Math.sqrt(distanceSq);
    };
    const trySegment = (corner: number, next: number): void => {
      a.fromBufferAttribute(position, index ? index.getX(corner) : corner);
      b.fromBufferAttribute(position, index ? index.getX(next) : next);
      if (!(ray.distanceSqToSegment(a, b, onRay, onSegment) <= radiusSq)) return;
      add(corner)?.point.copy(onSegment).applyMatrix4(object.matrixWorld);
    };
    const { offset, step } = pattern;
    const tryLine = (element: number): void => trySegment(offset + step * element, offset + step * element + 1);
    const scan =
      this.#isPoints && !index
        ? (from: number, to: number) => scanPoints(geometry, from, to, radius, tryPoint)
        : undefined;
    tree.forEachNear(ray, radius, isNearestOnly, first, end, this.#isPoints ? tryPoint : tryLine, scan);
    // A loop's elements are numbered as its corners, so `end` is its last corner.
    if ("isLineLoop" in object && end >= first) trySegment(end, first);
  }
}
