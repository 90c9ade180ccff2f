// The integrals of what a radius adds to a convex core, in closed form. As in Steiner's formula, that layer is cut by
// which feature of the core is nearest, and each piece is the product of a feature and a set perpendicular to it:
// 1. Each face, times a segment along its normal.
// 2. Each edge, times the sector of a disc between its two faces' normals.
// 3. Each vertex, times a sector of a ball. Together these sectors are one whole ball.
import { cross, minus, perpendicularTo, Triangle, times, Vec3, vector } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Polytope } from "../shape/polytope";
import { Integrals, takeIntegrals } from "./integrals";

const FULL_TURN: f64 = 2 * Math.PI;

function angleBetween(a: Vec3, b: Vec3): f64 {
  return Math.atan2(cross(a, b).length(), a.dot(b));
}

function takeSegment(from: Vec3, to: Vec3, density: f64): Integrals {
  const ends = take<Triangle>();
  const segment = takeIntegrals();
  ends.a.copy(from);
  ends.b.copy(to);
  ends.c.set(0, 0, 0);
  segment.addSimplex(ends, 2, density * minus(to, from).length());
  return segment;
}

@unmanaged
export class Rounding {
  sum: Integrals;
  radius: f64;
  /** The area of the curved part of the surface. */
  area: f64;

  private addFace(triangle: Triangle, normal: Vec3): void {
    const face = takeIntegrals();
    face.addSimplex(triangle, 3, 0.5 * cross(minus(triangle.b, triangle.a), minus(triangle.c, triangle.a)).length());
    this.sum.addProduct(face, takeSegment(vector(0, 0, 0), times(normal, this.radius), 1));
  }

  /**
   * The unit vector u turns about the edge's direction e, from `start` to `end`, with the tangent t = e × u. As u' = t
   * and t' = -u, the integral of u is -[t], and that of u uᵀ is angle (I - e eᵀ) / 2 - [u tᵀ + t uᵀ] / 4.
   */
  private addEdge(from: Vec3, to: Vec3, start: Vec3, end: Vec3, angle: f64): void {
    const squared = this.radius * this.radius;
    const along = minus(to, from).toUnit();
    const startTangent = cross(along, start);
    const endTangent = cross(along, end);
    const sector = takeIntegrals();
    // The sector's factor r² is given to the edge, since r⁴ alone could underflow where its product with a length does not.
    const quarter = squared / 4;
    const spread = (quarter * angle) / 2;
    sector.measure = angle / 2;
    sector.first.setDifference(startTangent, endTangent, this.radius / 3);
    sector.addOuter(start, start, spread);
    sector.addOuter(startTangent, startTangent, spread);
    sector.addSymmetric(start, startTangent, quarter / 4);
    sector.addSymmetric(end, endTangent, -quarter / 4);
    this.sum.addProduct(takeSegment(from, to, squared), sector);
    this.area += minus(to, from).length() * angle * this.radius;
  }

  /** `moment` is the integral of the unit vector over the solid angle. `addBall` adds the sectors' own x xᵀ. */
  private addVertex(point: Vec3, solidAngle: f64, moment: Vec3): void {
    const cubed = this.radius * this.radius * this.radius;
    const volume = (solidAngle * cubed) / 3;
    this.sum.first.addScaled(point, volume);
    this.sum.addOuter(point, point, volume);
    this.sum.addSymmetric(point, moment, (cubed * this.radius) / 4);
  }

  /** What the vertices' sectors add wherever they stand. It is all that a core of one point at the origin needs. */
  addBall(): void {
    const squared = this.radius * this.radius;
    const volume = (2 * FULL_TURN * squared * this.radius) / 3;
    const second = (volume * squared) / 5;
    this.sum.measure += volume;
    this.sum.addDiagonal(second, second, second);
    this.area += 2 * FULL_TURN * squared;
  }

  /** Rounds a segment, but for `addBall`. */
  addSegment(from: Vec3, to: Vec3): void {
    const along = minus(to, from);
    if (!along.normalize()) return;
    const across = perpendicularTo(along);
    this.addEdge(from, to, across, across, FULL_TURN);
    this.addVertex(from, FULL_TURN, times(along, -Math.PI));
    this.addVertex(to, FULL_TURN, times(along, Math.PI));
  }

  /** Rounds a hull whose points are taken as (point - centre) × scale, but for `addBall`. */
  addPolytope(polytope: Polytope, centre: Vec3, scale: f64): void {
    const corners = take<Triangle>();
    const faces = polytope.faces;
    const mark = scratchMark();
    if (polytope.faceCount === 0) {
      corners.a.setDifference(polytope.vertex(0), centre, scale);
      this.addSegment(corners.a, corners.b.setDifference(polytope.vertex(polytope.vertexCount - 1), centre, scale));
      return;
    }
    for (let face: u32 = 0; face < polytope.faceCount; face++) {
      corners.a.setDifference(polytope.vertex(faces.firstItem(face)), centre, scale);
      for (let slot = faces.first(face) + 2; slot < faces.first(face + 1); slot++) {
        corners.b.setDifference(polytope.vertex(faces.item(slot - 1)), centre, scale);
        corners.c.setDifference(polytope.vertex(faces.item(slot)), centre, scale);
        this.addFace(corners, polytope.faceNormal(face));
        rewind(mark);
      }
    }
    for (let index: u32 = 0; index < polytope.vertexCount; index++) {
      this.addCorner(polytope, index, centre, scale);
      rewind(mark);
    }
  }

  /**
   * A vertex, and its edges to later ones. Its solid angle is its angular defect. By the divergence theorem, the moment
   * of that is the sum of its flat sides' areas, angle / 2, times their inward normals, which point back along the edges.
   */
  private addCorner(polytope: Polytope, index: u32, centre: Vec3, scale: f64): void {
    const neighbours = polytope.neighbours;
    const vertex = polytope.vertex(index);
    const point = take<Vec3>().setDifference(vertex, centre, scale);
    const moment = vector(0, 0, 0);
    const mark = scratchMark();
    let defect = FULL_TURN;
    for (let slot = neighbours.first(index); slot < neighbours.first(index + 1); slot++) {
      const next = neighbours.after(index, slot);
      const head = polytope.vertex(neighbours.item(slot));
      const along = minus(head, vertex).toUnit();
      const left = polytope.faceNormal(polytope.edgeFaces.at(slot));
      const right = polytope.faceNormal(polytope.edgeFaces.at(next));
      const angle = angleBetween(left, right);
      defect -= angleBetween(along, minus(polytope.vertex(neighbours.item(next)), vertex).toUnit());
      moment.addScaled(along, -angle / 2);
      if (neighbours.item(slot) > index) this.addEdge(point, times(minus(head, centre), scale), left, right, angle);
      rewind(mark);
    }
    this.addVertex(point, defect, moment);
  }
}
