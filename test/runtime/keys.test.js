import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as carom from "carom";
import * as flat from "carom/2d";
import { readModel } from "carom/io";
import { createPool } from "carom/parallel";
import { shapeFromGeometry, worldFromObject } from "carom/three";
import { BoxGeometry, Object3D, Raycaster } from "three";
import { expect, test } from "vitest";
import { ROOT } from "../support/node-process.js";

const positions = [0, 0, 0, 1, 0, 0, 0, 1, 0];
const box = new carom.BoxShape({ halfExtents: [1, 1, 1] });
const mesh = new carom.MeshShape({ positions });
const disc = new flat.CircleShape({ radius: 1 });
const ray = [0, 0, 5, 0, 0, -1];
const cast = (options) => carom.raycast(box, [0, 0, 5], [0, 0, -1], options);
const refusal = (text) => expect.objectContaining({ code: "INVALID_INPUT", message: expect.stringContaining(text) });

/** A call, and for each key that it reads, mistakes for it. */
const CALLS = {
  at: [(pose) => box.at(pose), { position: "pos postion Position", quaternion: "quat orientation", scale: "scaling" }],
  raycast: [cast, { maxDistance: "far maxToi max_distance maxdistance", minDistance: "near", mask: "maks masks" }],
  raycastBatch: [(o) => carom.raycastBatch(box, ray, o), { maxDistance: "far", include: "includes", out: "Out" }],
  occludedBatch: [(o) => carom.occludedBatch(box, ray, o), { maxDistance: "far", exclude: "excluded" }],
  signedDistanceBatch: [(o) => carom.signedDistanceBatch(box, [0, 0, 0], o), { rule: "rules", out: "otu" }],
  clash: [(o) => carom.clash(mesh, mesh, o), { clearance: "clearence", tolerance: "tolerence epsilon" }],
  contacts: [(o) => carom.contacts(box, box, o), { margin: "margins" }],
  intersections: [(o) => carom.intersections(mesh, mesh, o), { limit: "limt maxHits" }],
  timeOfImpact: [(o) => carom.timeOfImpact(box, box, o), { separation: "seperation", slide: "slides" }],
  moveCharacter: [(o) => carom.moveCharacter(mesh, box, [0, 0, 5], [1, 0, 0], o), { maxSlope: "slopeLimit" }],
  MeshShape: [(o) => new carom.MeshShape({ positions, ...o }), { indices: "index faces indicies", stride: "strides" }],
  HullShape: [(o) => new carom.HullShape({ positions, ...o }), { radius: "raduis convexRadius" }],
  World: [(o) => new carom.World(o), { broadPhase: "broadphase" }],
  add: [(o) => new carom.World().add(box, o), { fixed: "isStatic", group: "groups collisionFilterGroup" }],
  predict: [(o) => new carom.World().predict([], [], o), { limit: "limits" }],
  decompose: [(o) => carom.decompose(mesh, o), { maxParts: "maxHulls maxPart" }],
  shapeFromGeometry: [(o) => shapeFromGeometry(new BoxGeometry(), o), { volume: "volumne" }],
  worldFromObject: [(o) => worldFromObject(new Object3D(), o), { filter: "fliter" }],
  readModel: [(o) => readModel("", o), { resolve: "resolver" }],
  createPool: [createPool, { threads: "workers thread" }],
  "2D at": [(pose) => disc.at(pose), { position: "pos postion", angle: "angel rotation", scale: "scaleX" }],
  "2D raycast": [(o) => flat.raycast(disc, [5, 0], [-1, 0], o), { maxDistance: "far maxDistanse" }],
  "2D polyline": [(o) => new flat.PolylineShape({ positions: [0, 0, 1, 0], ...o }), { oneWay: "oneway" }],
};

test.each(Object.keys(CALLS))("%s names the key that was meant", async (name) => {
  const [run, mistakes] = CALLS[name];
  for (const [meant, keys] of Object.entries(mistakes)) {
    for (const key of keys.split(" ")) {
      const attempt = async () => run({ [key]: [0, 1, 2] });
      // The second time, the verdict is a cached one.
      for (const _ of [0, 1]) await expect(attempt()).rejects.toEqual(refusal(`\`${key}\` but no \`${meant}\``));
    }
  }
});

test("no key of carom's public types is taken for a mistake in options", async () => {
  const folder = join(ROOT, "bindings");
  const files = readdirSync(folder, { recursive: true }).filter((file) => /^(?!cli|three|io).*\.ts$/.test(file));
  const sources = files.map((file) => readFileSync(join(folder, file), "utf8")).join("");
  const keys = new Set(
    [...sources.matchAll(/check(?:Options\(options|Keys\(.*), "([\w ]+)"\)/g)].flatMap(([, list]) => list.split(" ")),
  );
  expect(keys.size).toBeGreaterThan(35);
  for (const key of "min max offsets mass fired size role distance triangle _mask".split(" ")) keys.add(key);
  const calls = Object.entries(CALLS).filter(([name]) => !/\bat$|Pool|Model|Shape$|^add|polyline|decompose/.test(name));
  for (const [, [run]] of calls) for (const key of keys) run({ [key]: undefined, name: "shared" });
});

test("richer objects, and other names beside the right key, are passed over", () => {
  expect(cast({ far: 1, maxDistance: 9 }).distance).toBe(4);
  expect(cast(new Raycaster(undefined, undefined, 0, 1)).distance).toBe(4);
  expect(cast(cast()).distance).toBe(4);
  expect(cast({ position: [1, 2, 3], maxDistance: 9 }).distance).toBe(4);
  for (const index of [3, null]) expect(new carom.MeshShape({ positions, index }).triangleCount).toBe(1);
  expect(new carom.MeshShape({ positions, matrix: [], position: [1, 2, 3] }).triangleCount).toBe(1);
  expect(box.at({ position: [1, 2, 3], data: [1], m: 2, transform: {} }).matrix[12]).toBe(1);
});

test.each([
  ["3D", carom, box, [1, 2, 3]],
  ["2D", flat, disc, [1, 2]],
])("a pose is refused as a body's options in %s, unless the body has one", (_, { World }, shape, position) => {
  const world = new World();
  const entity = { position, fixed: true };
  for (const options of [{ position }, entity]) expect(() => world.add(shape, options)).toThrow(refusal("shape.at"));
  expect(world.ids()).toHaveLength(0);
  const id = world.add(shape.at(entity), entity);
  world.add(shape.at({ position }), { position });
  world.setOptions(id, entity);
  expect(() => world.setOptions(id, { position })).toThrow(refusal("shape.at"));
});

test("a pose is refused as the options of a query or a mesh", () => {
  expect(() => carom.intersects(box, box, { position: [9, 0, 0] })).toThrow(refusal("shape.at"));
  expect(() => new carom.MeshShape({ positions }, { scale: 2 })).toThrow(refusal("shape.at"));
});
