// A hero 1.8 tall and 0.6 wide, with the default options and the loop of docs/characters.md, in 3D or 2D. A level is a
// list of convex prisms along z, and 2D takes their outlines. Tests think in metres with y up, wherever it really is.
import * as carom from "carom";
import * as flat from "carom/2d";
import { rotationAbout } from "../narrowphase/solids.js";
import { fan, joined, meshOf } from "../support/meshes.js";
import { compose, IDENTITY, randomRotation, scaling, shifted, transform } from "../support/poses.js";
import { add, repeat, subtract, times } from "../support/vectors.js";
import { untransform } from "./levels.js";

export const DEGREE = Math.PI / 180;
export const STEP = 0.36;

/** `outline` runs anticlockwise. */
export const prism = (outline, near = -40, far = 40, pose = IDENTITY) => ({ outline, near, far, pose });
export const slab = (left, bottom, right, top, ...rest) => ({
  ...prism(
    [
      [left, bottom],
      [right, bottom],
      [right, top],
      [left, top],
    ],
    ...rest,
  ),
  isBox: true,
});
export const GROUND = slab(-40, -1, 40, 0);
/** Its top passes through the origin, and rises along x. */
export const hill = (angle) => ({ ...GROUND, pose: rotationAbout([0, 0, 1], angle) });

const cornersOf = ({ outline, near, far, pose }, place) =>
  [near, far].flatMap((z) => outline.map(([x, y]) => transform(place, transform(pose, [x, y, z]))));

function meshOfPrism(solid, place) {
  const n = solid.outline.length;
  const sides = repeat(n, (i) => [i, (i + 1) % n, n + ((i + 1) % n), n + i]);
  const faces = [repeat(n, (i) => n - 1 - i), repeat(n, (i) => n + i), ...sides];
  return meshOf(cornersOf(solid, place), faces.flatMap(fan));
}

function solidOfPrism(solid, place) {
  if (!solid.isBox) return new carom.HullShape({ positions: cornersOf(solid, IDENTITY).flat() }).at(place);
  const [low, high] = [
    [...solid.outline[0], solid.near],
    [...solid.outline[2], solid.far],
  ];
  const halfExtents = times(subtract(high, low), 0.5);
  return new carom.BoxShape({ halfExtents }).at(
    compose(place, compose(solid.pose, shifted(IDENTITY, add(low, halfExtents)))),
  );
}

const outlineOf = (solid, place) =>
  cornersOf(solid, place)
    .slice(0, solid.outline.length)
    .map(([x, y]) => [x, y]);

function worldOf({ World }, bodies) {
  const world = new World();
  for (const body of bodies) world.add(body);
  return world;
}

const FORMS = {
  mesh: (solids, place) => new carom.MeshShape(joined(...solids.map((solid) => meshOfPrism(solid, place)))),
  World: (solids, place) =>
    worldOf(
      carom,
      solids.map((solid) => solidOfPrism(solid, place)),
    ),
  polygons: (solids, place) =>
    worldOf(
      flat,
      solids.map((solid) => new flat.PolygonShape({ positions: outlineOf(solid, place).flat() })),
    ),
  polylines: (solids, place) =>
    worldOf(
      flat,
      solids
        .map((solid) => outlineOf(solid, place))
        .map((points) => new flat.PolylineShape({ positions: [...points, points[0]].flat() })),
    ),
};

const HEROES = {
  capsule: ({ CapsuleShape }, radius, half) => new CapsuleShape({ radius, halfHeight: half - radius }),
  box: ({ BoxShape }, radius, half) =>
    new BoxShape({ halfExtents: [radius, half, radius].slice(0, BoxShape === flat.BoxShape ? 2 : 3) }),
  cylinder: ({ CylinderShape }, radius, half) => new CylinderShape({ radius, halfHeight: half }),
  compound: ({ CompoundShape, SphereShape, CapsuleShape }, radius, half) =>
    new CompoundShape([
      new SphereShape({ radius }).at({ position: [0, radius - half, 0] }),
      new CapsuleShape({ radius, halfHeight: 0.8 * (half - radius) }).at({ position: [0, 0.2 * (half - radius), 0] }),
    ]),
};

/** Each is a scale, and how far the level lies from the origin. All but the first have another up. */
const PLACES = { plain: [1, 0], turned: [1, 0], tiny: [1e-3, 0], huge: [1e3, 0], far: [1, 500000.123] };

export function randomSetUp(random, dimensions) {
  const isFlat = dimensions === 2;
  return {
    isFlat,
    kind: random.pick(Object.keys(HEROES).slice(0, isFlat ? 2 : 4)),
    form: random.pick(isFlat ? ["polygons", "polylines"] : ["mesh", "World"]),
    place: random.pick(Object.keys(PLACES)),
    hertz: random.pick([20, 30, 60, 144, 300]),
    speed: random.pick([0.7, 1.4, 3, 5, 9]),
  };
}

/** `feet` is a skin below the hero's lowest point. */
export function startHero(setUp, random, solids, feet, { radius = 0.3, ...given } = {}) {
  const { isFlat, kind, form, hertz, speed } = setUp;
  const api = isFlat ? flat : carom;
  const [scale, offset] = PLACES[setUp.place];
  const angle = setUp.place === "plain" ? 0 : random.between(-3, 3);
  const rotation = isFlat || angle === 0 ? rotationAbout([0, 0, 1], angle) : randomRotation(random);
  const linear = compose(scaling(scale), rotation);
  const place = shifted(linear, [offset, -offset, isFlat ? 0 : offset]);
  const toApi = (pose, vector) => transform(pose, vector).slice(0, isFlat ? 2 : 3);
  const fromApi = (pose, [x, y, z = 0]) => untransform(pose, [x, y, z]);
  const level = FORMS[form](solids, place);
  const shape = HEROES[kind](api, radius * scale, 0.9 * scale);
  const bodyAt = (position) => shape.at(isFlat ? { position, angle } : shifted(rotation, position));
  const character = bodyAt(toApi(IDENTITY, [0, 0, 0]));
  const options = { up: toApi(linear, [0, 1, 0]), ...given };
  for (const key of ["skin", "stepHeight"]) if (key in given) options[key] *= scale;
  const lift = [0, 0.9 + (given.skin ?? 0.04 * radius), 0];
  let position = toApi(place, add(feet, lift));
  const hero = {
    feet,
    level,
    fall: 0,
    body: () => bodyAt(position),
    /** A result's unit vector, in the level's own axes. */
    dir: (vector) => times(fromApi(linear, vector), scale),
    move(displacement) {
      const result = api.moveCharacter(level, character, position, toApi(linear, displacement), options);
      position = result.position;
      const now = subtract(fromApi(place, position), lift);
      const normal = result.groundNormal && hero.dir(result.groundNormal);
      return Object.assign(hero, result, { feet: now, moved: subtract(now, hero.feet), normal });
    },
    /** One frame, at a heading from x towards z. */
    step(heading = 0, pace = speed) {
      hero.fall += 9.81 / hertz;
      hero.asked = times([pace * Math.cos(heading), -hero.fall, isFlat ? 0 : pace * Math.sin(heading)], 1 / hertz);
      if (hero.move(hero.asked).grounded) hero.fall = 0;
      return hero;
    },
    /** Asks for a distance. Returns the first fault of a frame. */
    walk(distance, heading = 0, faultOf = () => false) {
      for (let frame = 0; frame < (distance * hertz) / speed; frame++) {
        const fault = (hero.step(heading).stuck && "stuck") || faultOf(hero);
        if (fault) return `${fault} in frame ${frame} at ${hero.feet}`;
      }
    },
    gap: () => (api.distance(hero.body(), level)?.distance ?? Infinity) / scale,
    /** The distance to the level from the centre along a vector, in lengths of that vector. */
    cast(vector) {
      const hit = api.raycast(level, position, toApi(rotation, vector));
      return hit ? hit.distance / scale / Math.hypot(...vector) : Infinity;
    },
  };
  return hero;
}
