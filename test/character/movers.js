// Worlds of moving blocks, in 3D and 2D. Tests think in metres with y up, however the world is really turned.
import * as carom from "carom";
import * as flat from "carom/2d";
import { rotationAbout } from "../narrowphase/solids.js";
import { boxMesh } from "../support/meshes.js";
import { compose, IDENTITY, shifted, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, subtract, times } from "../support/vectors.js";
import { CHARACTERS, untransform } from "./levels.js";

export const SKIN = 0.012;
export const [Y, Z] = [
  [0, 1, 0],
  [0, 0, 1],
];
export const GRAVITY = 9.81;

const SPACES = {
  "3D": {
    api: carom,
    characters: {
      capsule: CHARACTERS.capsule[0],
      box: CHARACTERS.box[0],
      cylinder: CHARACTERS.cylinder[0],
      compound: new carom.CompoundShape([
        new carom.SphereShape({ radius: 0.3 }).at({ position: [0, -0.6, 0] }),
        new carom.CylinderShape({ radius: 0.3, halfHeight: 0.75 }).at({ position: [0, 0.15, 0] }),
      ]),
    },
    blocks: {
      convex: (min, max) => new carom.HullShape({ positions: boxMesh(min, max).positions }),
      mesh: (min, max) => new carom.MeshShape(boxMesh(min, max)),
    },
    turn: (random) => rotationAbout(random.direction(), random.between(0, 3)),
    vector: (vector) => vector,
    pose: (matrix) => matrix,
    numbers: (matrix) => matrix,
  },
  "2D": {
    api: flat,
    characters: {
      capsule: new flat.CapsuleShape({ radius: 0.3, halfHeight: 0.6 }),
      box: new flat.BoxShape({ halfExtents: [0.3, 0.9] }),
    },
    blocks: {
      convex: ([x0, y0], [x1, y1]) => new flat.PolygonShape({ positions: [x0, y0, x1, y0, x1, y1, x0, y1] }),
      mesh: ([x0, y0], [x1, y1]) => new flat.PolylineShape({ positions: [x0, y0, x0, y1, x1, y1, x1, y0, x0, y0] }),
      oneWay: ([x0], [x1, y1]) => new flat.PolylineShape({ positions: [x1, y1, x0, y1], oneWay: [0, 1] }),
    },
    turn: (random) => rotationAbout(Z, random.between(-1.5, 1.5)),
    vector: ([x, y]) => [x, y],
    pose: (m) => ({ position: [m[12], m[13]], angle: Math.atan2(m[1], m[0]) }),
    numbers: (m) => [m[12], m[13], Math.atan2(m[1], m[0])],
  },
};

/** Every character on every form of block, at two frame rates. A `seed` other than 0 turns the world. */
export const SET_UPS = Object.entries(SPACES).flatMap(([space, { characters }]) =>
  Object.keys(characters).flatMap((kind, i) =>
    ["convex", "mesh"].flatMap((form, j) =>
      [20, (i + j) % 4 === 1 ? 300 : 60].map((rate, k) => ({
        space,
        kind,
        form,
        rate,
        seed: (i + j + k) % 3 ? 1 + 6 * i + 3 * j + k : 0,
      })),
    ),
  ),
);

/** A block between two corners. `path` gives its pose at a time in seconds; without one it is not in `moved`. */
export const block = (min, max, path, more) => ({ min, max, path, ...more });
export const gliding = (velocity) => (time) => shifted(IDENTITY, times(velocity, time));
export const turning = (axis, speed) => (time) => rotationAbout(axis, speed * time);

/** A character, 1.8 tall and 0.6 wide, whose feet start a skin above `feet`. */
export function startRide({ space, kind, form, rate, seed }, blocks, feet, options) {
  const { api, characters, blocks: forms, turn, vector, pose, numbers } = SPACES[space];
  const place = seed ? turn(seededRandom(seed)) : IDENTITY;
  const placed = (point) => vector(transform(place, point));
  const world = new api.World();
  const matrixOf = ({ path }, time) => compose(place, path?.(time) ?? IDENTITY);
  const bodies = blocks.map((one) => ({
    ...one,
    id: world.add(forms[one.form ?? form](one.min, one.max).at(pose(matrixOf(one, 0))), one.options),
  }));
  const movers = bodies.filter(({ path }) => path);
  const ids = movers.map(({ id }) => id);
  const posesAt = (time) => movers.flatMap((one) => numbers(matrixOf(one, time)));
  const shape = characters[kind];
  const centre = [0, 0.9 + SKIN, 0];
  const ownPose = () => shifted(place, [...ride.position, 0].slice(0, 3));
  const self = options?.isInWorld && world.add(shape.at(pose(shifted(place, transform(place, add(feet, centre))))));
  let [frame, rise, poses] = [0, 0, posesAt(0)];
  const ride = {
    position: placed(add(feet, centre)),
    feet,
    time: 0,
    /** One frame of a game's loop. */
    step([x, , z] = [0, 0, 0], jump = 0) {
      const moved = { ids, from: poses };
      ride.time = ++frame / rate;
      poses = posesAt(ride.time);
      world.setPoseBatch(ids, poses);
      if (self) Object.assign(moved, { ids: [...ids, self], from: [...moved.from, ...numbers(ownPose())] });
      rise = jump || (ride.grounded ? 0 : rise) - GRAVITY / rate;
      const displacement = placed(times([x, rise, z], 1 / rate));
      const settings = { up: placed(Y), skin: SKIN, moved, ...options?.settings };
      Object.assign(ride, api.moveCharacter(world, shape.at(pose(place)), ride.position, displacement, settings));
      ride.feet = subtract(untransform(place, [...ride.position, 0].slice(0, 3)), centre);
      if (self) world.setPose(self, pose(ownPose()));
      return ride;
    },
    /** Steps until a time, and calls `check` after each frame. */
    run(end, velocity, check = () => {}) {
      while (frame < end * rate - 0.5) check(ride.step(velocity));
      return ride;
    },
    gap: () => api.distance(shape.at(pose(ownPose())), world).distance,
  };
  return ride;
}
