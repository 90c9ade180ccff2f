// A World under edits must answer as its bodies do, one by one and pair by pair.
import { chunks, repeat } from "../support/vectors.js";
import { impactOptions, methodsOf, moveSomeCharacter } from "./queries.js";
import { someBody, someShape } from "./shapes.js";
import { applied, Code } from "./source.js";

const view = (world) => [...world.ids()].map((id) => [id, world.get(id).matrix ?? world.get(id).pose]);
const DEFAULTS = { group: 1, mask: -1, fixed: false };

const bodyOptions = ({ random }) =>
  random.pick([{}, {}, { group: random.integer(0, 3), mask: random.integer(0, 3) }, { fixed: true }]);

function add(episode, world) {
  const options = bodyOptions(episode);
  world.bodies.set(episode.edit(`${world.text}.add`, someBody(episode), options), { ...DEFAULTS, ...options });
}

function someWorld(episode) {
  const { api, random } = episode;
  const [known] = episode.all("world").slice(-1);
  if (known && episode.chance(known.isDisposed ? 0.3 : 0.95)) return known;
  const facts = { view, bodies: new Map(), ignored: new Set() };
  const world = episode.make("world", facts, `new ${api}.World`, { broadPhase: random.pick(methodsOf(api)) });
  repeat(random.integer(0, episode.chance(0.1) ? 20 : 6), () => add(episode, world));
  return world;
}

const idsOf = (episode, world) => [...episode.confirm(`${world.text}.ids`)];
const bodyOf = (world, id) => new Code(`${world.text}.get(${id})`);

function someMoves(episode, world) {
  const { values, api } = episode;
  const ids = idsOf(episode, world).filter(() => episode.chance(0.5));
  const poses = ids.flatMap(() => (api === "carom" ? values.matrix() : [...values.point(), values.number()]));
  return [ids, values.packed(poses)];
}

function editWorld(episode) {
  const { random, values } = episode;
  const world = someWorld(episode);
  const ids = idsOf(episode, world);
  const [id, other] = repeat(2, () => random.pick(ids) ?? 0);
  const edit = (method, ...args) => episode.edit(`${world.text}.${method}`, ...args);
  random.pick([
    () => add(episode, world),
    () => add(episode, world),
    () => edit("remove", id),
    () => edit("setPose", id, values.pose(episode.chance(0.7))),
    () => edit("setShape", id, someShape(episode)),
    () => edit("setPoseBatch", ...someMoves(episode, world)),
    (options = { ...DEFAULTS, ...bodyOptions(episode) }) => {
      edit("setOptions", id, options);
      world.bodies.set(id, options);
    },
    (ignore = episode.chance(0.7)) => {
      edit("ignorePair", id, other, ignore);
      world.ignored[ignore ? "add" : "delete"](`${Math.min(id, other)} ${Math.max(id, other)}`);
    },
  ])();
}

function isTested({ bodies, ignored }, i, j) {
  const [a, b] = [bodies.get(i), bodies.get(j)];
  return a.group & b.mask && b.group & a.mask && !(a.fixed && b.fixed) && !ignored.has(`${i} ${j}`);
}

/** Two half-spaces have no answer, and a World leaves them out. */
function meets(episode, a, b) {
  const kinds = [a, b].map((body) => episode.evaluate(body.text)).map((body) => (body.shape ?? body).kind);
  return kinds.some((kind) => kind !== "halfSpace") && episode.confirm(`${episode.api}.intersects`, a, b);
}

/**
 * With a convex side, a gap under about 1e-14 of the pair's size counts as touching. Beside a far larger body, that
 * reaches beyond the bounds by which a World picks its pairs, so it may leave out such a pair.
 */
function isLopsided(episode, ...bodies) {
  const placed = bodies.map(({ text }) => episode.evaluate(text)).map((body) => (body.shape ? body : body.at({})));
  const sizes = placed.map(({ shape: { bounds, kind }, matrix, pose }) => {
    const scale = Math.hypot(...(matrix?.slice(0, 11) ?? pose.scale));
    return kind === "halfSpace" ? NaN : scale * Math.hypot(...bounds.max.map((high, k) => high - bounds.min[k]));
  });
  const isExact = placed.every(({ shape }) => shape.kind === "mesh");
  return !isExact && Math.min(...sizes) > 0 && Math.max(...sizes) > 1e12 * Math.min(...sizes);
}

const listOf = ({ count, pairs }) => chunks(pairs.subarray(0, 2 * count), 2);
const without = (pairs, others) => pairs.filter((pair) => !others.some((other) => `${other}` === `${pair}`));

function testedPairs(episode, world) {
  const ids = idsOf(episode, world);
  return ids.flatMap((i) => ids.filter((j) => i < j && isTested(world, i, j)).map((j) => [i, j]));
}

/** A pair's contacts on its own, or with a fixed body, among the other fixed bodies that may hide its seams. */
function contactsOfPair(episode, world, pair, margin) {
  const fixed = pair.find((id) => world.bodies.get(id).fixed);
  const mover = pair.find((id) => id !== fixed);
  const ask = (...args) => episode.confirm(`${episode.api}.contacts`, ...args);
  if (fixed === undefined) return ask(...pair.map((id) => bodyOf(world, id)), { margin });
  const isNeighbour = (id) => world.bodies.get(id).fixed && isTested(world, Math.min(id, mover), Math.max(id, mover));
  const exclude = idsOf(episode, world).filter((id) => !isNeighbour(id));
  return ask(bodyOf(world, mover), world, { margin, exclude }).filter(({ b }) => b.body === fixed);
}

function expectContacts(episode, world, { current, contacts }, margin) {
  const { api, values } = episode;
  listOf(current).forEach((pair, i) => {
    const depths = [...contacts.depth.subarray(contacts.offsets[i], contacts.offsets[i + 1])];
    const [deepest] = contactsOfPair(episode, world, pair, margin);
    // A pair at the very margin may go either way.
    const [found, expected] = [Math.max(-margin, ...depths), deepest?.depth ?? -margin];
    const isAlike = Math.abs(found - expected) <= 1e3 * values.slack;
    episode.expect(isAlike, `${api}: detect's contacts differ from its pair's`, depths, deepest);
  });
}

function detect(episode) {
  const { api, values } = episode;
  const world = someWorld(episode);
  const margin = episode.chance(0.3) ? values.size() : 0;
  const options = { margin, include: episode.maybe(["contacts"]), out: episode.maybe(world.detection) };
  const detection = episode.ask(`${world.text}.detect`, options);
  const [previous, current] = [world.current ?? [], listOf(detection.current)];
  Object.assign(world, { detection, current });
  if (episode.spoilRate === 0) {
    const changes = [listOf(detection.began), listOf(detection.ended)];
    episode.expectSame(changes, [without(current, previous), without(previous, current)], "detect's changes are wrong");
  }
  const isMeasured = values.isTame && episode.isPlain;
  if (!episode.isTracked || (margin > 0 && !isMeasured)) return;
  const isClose = (pair) => {
    const bodies = pair.map((id) => bodyOf(world, id));
    const isListed = without([pair], current).length === 0;
    if (margin === 0) return meets(episode, ...bodies) && (isListed || !isLopsided(episode, ...bodies));
    const gap = episode.confirm(`${api}.distance`, ...bodies)?.distance;
    return Math.abs(gap - margin) <= 1e3 * values.slack ? isListed : gap < margin;
  };
  episode.expectSame(current, testedPairs(episode, world).filter(isClose), `${api}: detect differs from its pairs`);
  if (detection.contacts && isMeasured) expectContacts(episode, world, detection, margin);
}

function worldAgainstBodies(episode) {
  const { api, values } = episode;
  const world = someWorld(episode);
  const body = someBody(episode);
  const found = [...episode.ask(`${world.text}.overlapping`, body, {})];
  if (!episode.isTracked) return;
  const ids = idsOf(episode, world).filter((id) => world.bodies.get(id).group !== 0);
  const expected = ids
    .filter((id) => meets(episode, body, bodyOf(world, id)))
    .filter((id) => found.includes(id) || !isLopsided(episode, body, bodyOf(world, id)));
  episode.expectSame(found, expected, `${api}: overlapping differs from its bodies`);
  const [point, direction] = [values.point(), values.direction()];
  const queries = {
    raycast: (target) => [target, point, direction],
    closestPoint: (target) => [target, point],
    distance: (target) => [body, target],
  };
  for (const [name, argumentsFor] of Object.entries(queries)) {
    const distanceTo = (target) => episode.confirm(`${api}.${name}`, ...argumentsFor(target))?.distance ?? Infinity;
    const [whole, least] = [distanceTo(world), Math.min(...ids.map((id) => distanceTo(bodyOf(world, id))))];
    const isAlike = whole === least || Math.abs(whole - least) <= values.slack + 1e-9 * least;
    episode.expect(isAlike || !episode.isPlain, `${api}.${name} on a World differs from its bodies`, whole, least);
  }
}

function foresee(episode) {
  const { api, values, random } = episode;
  const world = someWorld(episode);
  if (api === "carom" && episode.chance(0.2)) {
    const options = { clearance: episode.maybe(values.size()) };
    const all = episode.ask(`${world.text}.clashes`, options);
    const ids = idsOf(episode, world);
    const between = [ids.filter(() => episode.chance(0.5)), ids.filter(() => episode.chance(0.5))];
    const joins = (a, b) => between[0].includes(a) && between[1].includes(b);
    const expected = all.filter(({ a, b }) => joins(a, b) || joins(b, a));
    episode.expectSame(episode.ask(`${world.text}.clashes`, { ...options, between }), expected, "between differs");
    for (const { a, b, relation } of all.slice(0, 3)) {
      const alone = episode.confirm("carom.clash", bodyOf(world, a), bodyOf(world, b), options);
      episode.expectSame(relation, alone.relation, "clashes differs from clash");
    }
    return;
  }
  const options = { ...impactOptions(episode), slide: episode.chance(0.2), limit: episode.maybe(random.integer(0, 3)) };
  const impacts = episode.ask(`${world.text}.predict`, ...someMoves(episode, world), options);
  const isSorted = impacts.every(({ time }, i) => i === 0 || impacts[i - 1].time <= time);
  episode.expect(isSorted, "predict is out of order", impacts);
}

/** A body that is shifted into another, and is still in it a little later, must be predicted to meet it by then. */
function collide(episode) {
  const { api, values } = episode;
  const world = someWorld(episode);
  const [id] = episode.random.shuffled(idsOf(episode, world));
  if (id === undefined) return;
  const { matrix, pose } = world.value.get(id);
  const shift = values.offset(4);
  const poseAt = (time) => {
    const position = (matrix?.slice(12, 15) ?? pose.position).map((value, k) => value + time * shift[k]);
    return matrix ? [...matrix.slice(0, 12), ...position, 1] : { ...pose, position };
  };
  const end = matrix ? poseAt(1) : [...poseAt(1).position, pose.angle];
  const impacts = episode.ask(`${world.text}.predict`, [id], end, {});
  if (!values.isTame || !episode.isPlain || episode.all("shape").some(({ data }) => data?.oneWay)) return;
  const time = episode.random.between(0, 0.9);
  const moved = (when) => new Code(applied(`${world.text}.get(${id}).shape.at`, poseAt(when)));
  for (const pair of testedPairs(episode, world).filter((ids) => ids.includes(id))) {
    const other = bodyOf(world, pair[0] + pair[1] - id);
    if (!meets(episode, moved(time), other) || !meets(episode, moved(time + 0.01), other)) continue;
    const impact = impacts.find(({ a, b }) => a.body === pair[0] && b.body === pair[1]);
    episode.expect(impact?.time <= time + 0.01, `${api}: predict misses a contact`, pair, impacts);
  }
}

/** Bodies come from a shifted pose, which is always a rigid motion, or from any pose. */
function ride(episode) {
  const { values } = episode;
  const world = someWorld(episode);
  const [ids, anywhere] = someMoves(episode, world);
  const shifted = ids.flatMap((id) => {
    const { matrix, pose } = world.value.get(id);
    const shift = values.offset();
    const position = shift.map((value, k) => value + (matrix?.[12 + k] ?? pose.position[k]));
    return matrix ? [...matrix.slice(0, 12), ...position, 1] : [...position, pose.angle];
  });
  moveSomeCharacter(episode, world, values.point(), { moved: { ids, from: episode.chance(0.6) ? shifted : anywhere } });
}

/** Some of a world's ids, and a few configurations of them. */
export function someConfigurations(episode, world) {
  const ids = idsOf(episode, world).filter((_, i) => i === 0 || episode.chance(0.5));
  return [ids, repeat(episode.random.integer(0, 4), () => ids.map(() => episode.values.matrix()))];
}

/** Each configuration must answer as its pairs do. */
function plan(episode) {
  const { api, values } = episode;
  if (api !== "carom") return;
  const world = someWorld(episode);
  const [ids, configurations] = someConfigurations(episode, world);
  const ask = (method, options) =>
    episode.ask(`${world.text}.${method}`, ids, values.packed(configurations.flat(2)), options);
  const margin = episode.maybe(values.size());
  const hits = ask("intersectsBatch", { margin });
  const first = ask("firstIntersection", { margin });
  const maxDistance = episode.maybe(values.size());
  const gaps = ask("distanceBatch", { maxDistance });
  if (!episode.isTracked || !values.isTame || !episode.isPlain) return;
  episode.expectSame(first?.index ?? -1, hits.indexOf(1), "firstIntersection differs from intersectsBatch");
  const pairs = testedPairs(episode, world).filter((pair) => pair.some((id) => ids.includes(id)));
  configurations.forEach((poses, i) => {
    const posed = (id) =>
      ids.includes(id)
        ? new Code(applied(`${world.text}.get(${id}).shape.at`, poses[ids.indexOf(id)]))
        : bodyOf(world, id);
    const least = Math.min(
      ...pairs.map((pair) => episode.confirm("carom.distance", ...pair.map(posed))?.distance ?? Infinity),
    );
    const isAt = (limit) => least > 0 && Math.abs(least - limit) <= 1e3 * values.slack;
    const expected = least > maxDistance ? Infinity : least;
    const isAlike =
      gaps.distance[i] === expected || Math.abs(gaps.distance[i] - expected) <= values.slack + 1e-9 * least;
    episode.expect(isAlike || isAt(maxDistance), "distanceBatch differs from its pairs", gaps, least);
    const isRight = hits[i] === Number(least <= (margin ?? 0));
    episode.expect(isRight || isAt(margin ?? 0), "intersectsBatch differs from its pairs", hits, least);
  });
}

export const WORLD_ACTIONS = [plan, ride, editWorld, editWorld, detect, detect, collide, worldAgainstBodies, foresee];
