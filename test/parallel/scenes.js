// What the pool's tests ask, in Node and in the browser. `api` is a pool, or `ONE_THREAD`.
import * as carom from "carom";
import { bumpySphere, gridMesh, joined, mapVertices, randomSoup } from "../support/meshes.js";
import { randomRigid } from "../support/poses.js";
import { seededRandom } from "../support/random.js";

export const ONE_THREAD = { ...carom, buildMesh: (data, options) => new carom.MeshShape(data, options) };

export const numbersOf = (random, length, extent = 1.3) =>
  Float64Array.from({ length }, () => random.between(-extent, extent));

/** Text that is equal only if every bit is. A mesh stands for its saved form, BVH included, and is disposed of. */
export function bitsOf(value) {
  if (value instanceof carom.MeshShape) {
    const bytes = value.serialize();
    value.dispose();
    return bitsOf(bytes);
  }
  if (typeof value === "number") return Object.is(value, -0) ? "-0" : String(value);
  if (ArrayBuffer.isView(value)) {
    let hash = 0;
    for (const byte of new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) {
      hash = Math.imul(hash ^ byte, 16777619) + 1;
    }
    return `${value[Symbol.toStringTag]}(${value.length}) ${hash}`;
  }
  if (value === null || typeof value !== "object") return String(value);
  return `{${Object.entries(value).map(([key, field]) => `${key}: ${bitsOf(field)}`)}}`;
}

/** Two sheets, of which the upper one falls through the lower. Without wrinkles, every contact is at the same time. */
export function sheets(random, wrinkles, cells = 20) {
  const sheet = (height) => gridMesh(cells, () => height + random.between(0, wrinkles));
  const data = joined(
    sheet(0),
    mapVertices(sheet(1), ([x, y, z]) => [x + 0.25, y + 0.5, z]),
  );
  const half = data.positions.length / 2;
  return { data, end: Float64Array.from(data.positions, (value, i) => (i >= half && i % 3 === 2 ? value - 2 : value)) };
}

export function makeScene(seed) {
  const random = seededRandom(seed);
  const ballData = bumpySphere(random, 4);
  const soupData = randomSoup(random, 6000, 0.04);
  const ball = new carom.MeshShape(ballData);
  const soup = new carom.MeshShape(soupData);
  const hull = new carom.HullShape({ positions: numbersOf(random, 60, 0.4) });
  const box = new carom.BoxShape({ halfExtents: [0.2, 0.3, 0.1] });
  const parts = Array.from({ length: 12 }, (_, i) => [box, hull][i % 2].at(randomRigid(random)));
  const compound = new carom.CompoundShape([...parts, ball.at(randomRigid(random))]);
  const world = new carom.World();
  for (let i = 0; i < 24; i++)
    world.add([ball, box, hull, compound][i % 4].at(randomRigid(random, 3)), { group: 1 << (i % 3) });
  for (const id of [1, 6, 22]) world.remove(id);
  const [rough, flat] = [0.3, 0].map((wrinkles) => sheets(random, wrinkles));
  const [roughCloth, flatCloth] = [rough, flat].map(({ data }) => new carom.MeshShape(data));
  const pose = randomRigid(random, 0.3);
  const rays = numbersOf(random, 6 * 701);
  const points = Float32Array.from(numbersOf(random, 3 * 403));
  const lengths = numbersOf(random, 701).map(Math.abs);
  const include = ["segments"];
  const filter = { mask: 5, exclude: [0, 8] };

  const queries = {
    build: (api) => api.buildMesh(soupData, { volume: "obb" }),
    "rays on a mesh": (api) =>
      api.raycastBatch(ball.at(pose), rays, { include: ["point", "normal", "barycentric", "part"] }),
    "rays on a world": (api) => api.raycastBatch(world, rays, { ...filter, maxDistance: lengths, side: "front" }),
    occlusion: (api) => api.occludedBatch(soup, rays, { minDistance: 0.1, maxDistance: 1 }),
    "closest points on a mesh": (api) => api.closestPointBatch(soup, points, { maxDistance: 0.2 }),
    "closest points on a world": (api) => api.closestPointBatch(world, points, filter),
    parity: (api) => api.containsBatch(compound, points),
    winding: (api) => api.containsBatch(ball, points, { rule: "winding" }),
    "signed distances": (api) => api.signedDistanceBatch(ball.at(pose), [...points]),
    sweeps: (api) =>
      api.sweepSphereBatch(
        compound,
        rays.subarray(0, 6 * 150),
        lengths.slice(0, 150).map((length) => length / 20),
      ),
    "a small mesh with a large one": (api) => api.intersections(ball.at(pose), soup, { include }),
    "a large mesh with a small one": (api) => api.intersections(soup, ball.at(pose)),
    "a compound with a mesh": (api) => api.intersections(compound, soup, { include }),
    "self-intersections": (api) => api.selfIntersections(soup, { include }),
    "a cloth's impact": (api) => api.selfTimeOfImpact(roughCloth.deforming(rough.end), { separation: 0.01 }),
    "tied impacts": (api) => api.selfTimeOfImpact(flatCloth.deforming(flat.end)),
    "a cloth that slides": (api) =>
      api.selfTimeOfImpact(roughCloth.deforming(rough.end), { slide: true, separation: 0.8 }),
    "a cloth that starts in contact": (api) =>
      api.selfTimeOfImpact(roughCloth.deforming(rough.end), { separation: 0.75 }),
    "a cloth's impacts": (api) => api.featureImpacts(roughCloth.deforming(rough.end)),
  };

  return {
    /** Starts every query at once. */
    async ask(api) {
      const answers = await Promise.all(Object.values(queries).map((query) => query(api)));
      return Object.fromEntries(Object.keys(queries).map((name, i) => [name, bitsOf(answers[i])]));
    },
    edit() {
      const moved = ({ positions }) => Float64Array.from(positions, (value) => 0.9 * value + 0.01);
      ball.update(moved(ballData));
      // Scrambled, so that the BVH is built again.
      soup.update(
        random.shuffled(Array.from({ length: 6000 }, (_, i) => [...soupData.positions.slice(9 * i, 9 * i + 9)])).flat(),
      );
      roughCloth.update(moved(rough.data));
      for (const id of world.ids()) world.setPose(id, randomRigid(random, 3));
      world.remove(world.ids()[2]);
      for (let i = 0; i < 12; i++) world.add(box.at(randomRigid(random, 3)));
      carom.raycast(world, [0, 0, 0], [1, 0, 0]);
      for (const values of [rays, points, lengths]) values.reverse();
    },
    dispose() {
      for (const handle of [ball, soup, hull, box, compound, world, roughCloth, flatCloth]) handle.dispose();
    },
  };
}
