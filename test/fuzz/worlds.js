// A World under edits must answer as its bodies do, one by one and pair by pair.
import { chunks, repeat } from "../support/vectors.js";
import { impactOptions, methodsOf } from "./queries.js";
import { someBody } from "./shapes.js";
import { Code } from "./source.js";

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

function detect(episode) {
  const world = someWorld(episode);
  const margin = episode.chance(0.3) ? episode.values.size() : undefined;
  const options = { margin, include: episode.maybe(["contacts"]), out: episode.maybe(world.detection) };
  world.detection = episode.ask(`${world.text}.detect`, options);
  if (!episode.isTracked || margin) return;
  const ids = idsOf(episode, world);
  const touches = (i, j) => i < j && isTested(world, i, j) && meets(episode, bodyOf(world, i), bodyOf(world, j));
  const expected = ids.flatMap((i) => ids.filter((j) => touches(i, j)).map((j) => [i, j]));
  const { count, pairs } = world.detection.current;
  episode.expectSame(
    chunks(pairs.subarray(0, 2 * count), 2),
    expected,
    `${episode.api}: detect differs from its pairs`,
  );
}

function worldAgainstBodies(episode) {
  const { api, values } = episode;
  const world = someWorld(episode);
  const body = someBody(episode);
  const found = [...episode.ask(`${world.text}.overlapping`, body, {})];
  if (!episode.isTracked) return;
  const ids = idsOf(episode, world).filter((id) => world.bodies.get(id).group !== 0);
  const expected = ids.filter((id) => meets(episode, body, bodyOf(world, id)));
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
    episode.ask(`${world.text}.clashes`, { clearance: episode.maybe(values.size()) });
    return;
  }
  const options = { ...impactOptions(episode), slide: episode.chance(0.2), limit: episode.maybe(random.integer(0, 3)) };
  const impacts = episode.ask(`${world.text}.predict`, ...someMoves(episode, world), options);
  const isSorted = impacts.every(({ time }, i) => i === 0 || impacts[i - 1].time <= time);
  episode.expect(isSorted, "predict is out of order", impacts);
}

export const WORLD_ACTIONS = [editWorld, editWorld, detect, worldAgainstBodies, foresee];
