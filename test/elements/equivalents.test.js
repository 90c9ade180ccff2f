// Each shape made of elements against its equivalent mesh or compound. The rows are in test/support/element-sets.js.
import * as carom from "carom";
import { createPool } from "carom/parallel";
import { describe, expect, test } from "vitest";
import { agree, ELEMENT_SETS, queriesFor } from "../support/element-sets.js";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { boxMesh, sphereMesh } from "../support/meshes.js";
import { compose, POSES, randomRigid, scaling, shifted, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { length, magnitudeOf, repeat } from "../support/vectors.js";

const { BoxShape, CapsuleShape, CompoundShape, LinesShape, MeshShape, PointCloudShape, World } = carom;
const exported = { ...carom };
const ask = (name, ...args) => exported[name](...args);
const EVEN_POSES = POSES.filter(([name]) => !/skewed|sheared|non-uniformly|2\^40/.test(name));
const COUNTS = [40, 0, 12, 1, 5, 25];

const sourceOf = (random, count) => ({
  random,
  count,
  point: () => random.point(),
  size: () => random.between(0, 0.6),
});

/** What the sets meet: convex shapes, a mesh and other sets. */
function partnersOf(random) {
  const positions = repeat(12, () => random.point(0.4)).flat();
  return [
    new BoxShape({ halfExtents: [0.3, 0.2, 0.4] }),
    new CapsuleShape({ radius: 0.1, halfHeight: 0.3 }),
    new MeshShape(sphereMesh(1)).at({ scale: 0.4 }),
    new PointCloudShape({ positions, radius: 0.1 }),
    new LinesShape({ positions, radius: 0.05 }),
  ].map((body) => (body.shape ? body : body.at({})));
}

/** A probe for a set of about unit size at a pose. Its partner is at the pose's scale along x. */
function probeAt(random, pose, partner) {
  const unit = length(pose.slice(0, 3));
  const [from, to] = [3, 0.9].map((extent) => transform(pose, random.point(extent)));
  const turn = () => compose(scaling(unit), compose(randomRigid(random, 0), [...partner.matrix]));
  const first = turn();
  const [start, end] = [shifted(first, from), shifted(random.pick([first, turn()]), to)];
  const [radius, margin] = repeat(2, () => unit * random.between(0, 0.3));
  const error = 1e-11 * unit + 1e-13 * magnitudeOf([from]);
  return { from, to, radius, margin, error, body: partner.shape.at(end), motion: partner.shape.moving(start, end) };
}

describe.each(Object.entries(ELEMENT_SETS))("%s", (name, row) => {
  const create = (data) => new exported[`${name}Shape`](data);

  /** The queries in which `target` differs from `oracle`, or names an element that does not give its answer. */
  function differences(target, oracle, probe, elementAt) {
    const differs = ([, { run, looseness = 1 }]) => {
      const [found, error] = [run(ask, target, probe), looseness * probe.error];
      if (!agree(found, run(ask, oracle, probe), error)) return true;
      return (
        found.element !== undefined && elementAt && !agree(found, run(ask, elementAt(found.element), probe), error)
      );
    };
    return queriesFor(row)
      .filter(differs)
      .map(([query]) => query)
      .join(", ");
  }

  test.each(EVEN_POSES)("answers as its equivalent does, %s", (place, poseOf) => {
    const random = seededRandom(place.length);
    const partners = partnersOf(random);
    const cases = COUNTS.flatMap((count) => {
      const [data, pose] = [row.data(sourceOf(random, count)), poseOf(random)];
      const placed = (body) => (body.shape ? body.shape.at(compose(pose, [...body.matrix])) : body.at(pose));
      const [target, oracle] = [create(data), row.equivalent(data)].map(placed);
      return partners.map((partner) => {
        const probe = probeAt(random, pose, partner);
        const fault = differences(target, oracle, probe, (id) => placed(row.element(data, id)));
        return { fault, meets: carom.intersects(probe.body, target), count, probe };
      });
    });
    expectNoFaults(cases, ({ fault }) => fault);
    expectBothOutcomes(cases.map(({ meets }) => meets));
  });

  test("stays right after edits, alone, in a compound and in a World", () => {
    const random = seededRandom(2);
    const partners = partnersOf(random);
    const source = sourceOf(random, 30);
    let data = row.data(source);
    const shape = create(data);
    const pose = randomRigid(random);
    const world = new World();
    world.add(shape.at(pose));
    const compound = new CompoundShape([shape.at(pose)]);
    const cases = repeat(10, (i) => {
      const edit = row.edit(source, data);
      shape[edit.method](...edit.args);
      data = edit.data;
      const oracle = row.equivalent(data).at(pose);
      const probe = probeAt(random, pose, partners[i % partners.length]);
      // In those two, the whole set has one first contact.
      const inside = [differences(compound, oracle, probe), differences(world, oracle, probe)];
      return [
        differences(shape.at(pose), oracle, probe),
        ...inside.map((names) => names.replace("sweepSphereAll", "")),
      ];
    });
    expectNoFaults(cases, (faults) => faults.join(""));
  });

  test("has the pairs, impacts and overlaps of its equivalent in a World", () => {
    const random = seededRandom(3);
    const data = repeat(3, () => row.data(sourceOf(random, 20)));
    const partners = partnersOf(random);
    const poses = repeat(data.length + partners.length, () => randomRigid(random, 1.5));
    const ends = poses.flatMap((pose) => shifted(pose, random.point(2)));
    const probe = partners[0].shape.at({ scale: 3 });
    const [found, expected] = [create, row.equivalent].map((make) => {
      const world = new World();
      const ids = [...data.map((each) => make(each)), ...partners.map(({ shape }) => shape)].map((shape, i) =>
        world.add(shape.at(poses[i])),
      );
      const { count, pairs } = world.detect({ margin: 0.05, include: ["contacts"] }).current;
      const impacts = world.predict(ids, ends, { separation: 0.01 });
      return {
        pairs: pairs.slice(0, 2 * count),
        impacts: impacts.map(({ a, b, time }) => [a.body, b.body, time.toFixed(4)]),
        overlapping: world.overlapping(probe),
        hits: world.intersectsBatch(ids, ends),
      };
    });
    expect(found).toEqual(expected);
    for (const list of Object.values(found)) expect(list.length).toBeGreaterThan(0);
  });

  test("stops a character, and a body that is pushed out is clear of it", () => {
    const random = seededRandom(4);
    const partners = partnersOf(random);
    const hero = new CapsuleShape({ radius: 0.2, halfHeight: 0.3 });
    const cases = repeat(15, (i) => {
      const data = row.data(sourceOf(random, 30));
      const [shape, oracle] = [create(data), row.equivalent(data)];
      const from = [4, ...random.point(0.5).slice(1)];
      const { position, hits } = carom.moveCharacter(shape, hero, from, [-8, 0, 0], { up: null });
      const isBlocked = carom.timeOfImpact(hero.moving({ position: from }, { position: from.with(0, -4) }), oracle);
      const { shape: partner, matrix } = partners[i % partners.length];
      const start = shifted([...matrix], random.point());
      const push = carom.pushOut(partner.at(start), shape);
      const freed = partner.at(push ? shifted(start, push) : start);
      const overlaps = [hero.at({ position }), freed].map((body) => carom.intersects(body, oracle));
      return { overlaps, isMissed: isBlocked && hits.length === 0, isPushed: push !== null, data };
    });
    expectNoFaults(cases, ({ overlaps, isMissed }) => (overlaps.includes(true) ? "overlaps" : isMissed && "no hit"));
    expectBothOutcomes(cases.map(({ isPushed }) => isPushed));
  });

  test("gives the same bits singly, in a batch and on a pool, though edited while the pool runs", async () => {
    const random = seededRandom(5);
    const source = sourceOf(random, 200);
    const data = row.data(source);
    const shape = create(data);
    const numbers = repeat(400, () => random.point(1.5)).flat();
    const calls = [
      ["raycastBatch", shape, numbers, { include: ["normal"] }],
      ["closestPointBatch", shape, numbers],
      ["containsBatch", shape, numbers],
      ["signedDistanceBatch", shape, numbers],
      ["sweepSphereBatch", shape, numbers, 0.05],
      ["intersections", new MeshShape(sphereMesh(1)), shape, { include: ["segments"] }],
    ];
    const expected = calls.map((call) => ask(...call));
    const singles = repeat(400, (i) => carom.signedDistance(shape, numbers.slice(3 * i, 3 * i + 3)));
    expect([...expected[3]]).toEqual(singles);
    const pool = await createPool({ threads: 1 });
    const answers = Promise.all(calls.map(([query, ...args]) => pool[query](...args)));
    const { method, args } = row.edit(source, data);
    shape[method](...args);
    expect(await answers).toEqual(expected);
    pool.dispose();
  });

  test("is refused by the queries that need a mesh, alone, in a compound and in a World", () => {
    const shape = create(row.data(sourceOf(seededRandom(6), 20)));
    const mesh = new MeshShape(boxMesh([-2, -2, -2], [2, 2, 2]));
    const jobs = [shape, new CompoundShape([mesh, shape])].flatMap((refused) => {
      const world = new World();
      for (const body of [mesh, refused]) world.add(body);
      return [
        () => carom.clash(mesh, refused),
        () => world.clashes(),
        () => carom.massProperties(refused),
        () => carom.overlapVolume(refused, mesh),
        () => carom.selfIntersections(refused),
        () => carom.featureImpacts(refused),
        () => carom.featureImpacts(mesh, refused.at({})),
        () => carom.decompose(refused),
        () => new carom.BspTree(refused),
        () => carom.moveCharacter(mesh, refused, [0, 0, 0], [1, 0, 0]),
      ];
    });
    const error = expect.objectContaining({ code: "UNSUPPORTED", message: expect.stringContaining(shape.kind) });
    for (const job of jobs) expect(job, String(job)).toThrow(error);
  });
});
