// A jointed arm among boxes: its description, its forward kinematics, and its bodies in a World.
import { BoxShape, type Shape, World } from "carom";

type Vector = [x: number, y: number, z: number];

/** A link's pose is its parent's, times `origin`, times a turn about z if the joint has `limits`. */
export interface Joint {
  parent: number;
  child: number;
  origin: number[];
  limits?: [lower: number, upper: number];
}

/** A body's pose is its link's times `origin`. */
export interface Body {
  link: number;
  origin: number[];
  positions: Float32Array | Float64Array;
  indices: Uint32Array;
}

export interface Obstacle {
  position: Vector;
  halfExtents: Vector;
}

/** Matrices are rigid and column-major. Link 0 stands at the identity, and a parent's joint comes before its child's. */
export interface Robot {
  joints: Joint[];
  bodies: Body[];
  /** The bodies that are tested against each other, the lower first. Neighbours, which always touch, are left out. */
  pairs: [number, number][];
  obstacles: Obstacle[];
}

/** An angle for each joint that has limits. */
export type Configuration = number[];

export const translation = (x: number, y: number, z: number): number[] => [
  1,
  0,
  0,
  0,
  0,
  1,
  0,
  0,
  0,
  0,
  1,
  0,
  x,
  y,
  z,
  1,
];

function turn(angle: number): number[] {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [cos, sin, 0, 0, -sin, cos, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];
}

function multiply(a: number[], b: number[]): number[] {
  const product: number[] = [];
  for (let at = 0; at < 16; at += 4) {
    for (let row = 0; row < 4; row++)
      product.push(a[row] * b[at] + a[4 + row] * b[at + 1] + a[8 + row] * b[at + 2] + a[12 + row] * b[at + 3]);
  }
  return product;
}

/** 16 numbers for each body of each configuration, as the World's batches take them. */
export function bodyMatrices({ joints, bodies }: Robot, configurations: Configuration[]): Float64Array {
  const matrices = new Float64Array(16 * bodies.length * configurations.length);
  const links = [translation(0, 0, 0)];
  configurations.forEach((angles, i) => {
    let next = 0;
    for (const { parent, child, origin, limits } of joints)
      links[child] = multiply(links[parent], limits ? multiply(origin, turn(angles[next++])) : origin);
    bodies.forEach(({ link, origin }, body) => {
      matrices.set(multiply(links[link], origin), 16 * (i * bodies.length + body));
    });
  });
  return matrices;
}

export const randomConfiguration = ({ joints }: Robot, random: () => number): Configuration =>
  joints.flatMap(({ limits }) => (limits ? [limits[0] + random() * (limits[1] - limits[0])] : []));

/** The robot's bodies get the ids from 0 up, and the obstacles follow. The base is not tested against those. */
export function createWorld({ bodies, pairs, obstacles }: Robot, shapeOf: (body: Body) => Shape): World {
  const world = new World();
  for (const body of bodies) {
    const shape = shapeOf(body);
    world.add(shape, { fixed: body.link === 0 });
    shape.dispose();
  }
  for (const { position, halfExtents } of obstacles) {
    const box = new BoxShape({ halfExtents });
    world.add(box.at({ position }), { fixed: true });
    box.dispose();
  }
  for (let a = 0; a < bodies.length; a++) {
    for (let b = a + 1; b < bodies.length; b++)
      if (!pairs.some((pair) => pair[0] === a && pair[1] === b)) world.ignorePair(a, b);
  }
  return world;
}
