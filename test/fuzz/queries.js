// Queries that both spaces have, held to the rules that tie them together.
import { chunks, repeat } from "../support/vectors.js";
import { someBody, someDeformation, someMotion, someShape, someTarget } from "./shapes.js";

/** Compares a batch's arrays with the single answers, for the fields that both have. */
export function expectBatch(episode, name, batch, singles) {
  if (ArrayBuffer.isView(batch)) {
    const expected = singles.map((single) => (single === null ? Infinity : Number(single)));
    return episode.expectSame([...batch], expected, `${name}Batch differs from ${name}`);
  }
  for (const [field, numbers] of Object.entries(batch)) {
    if (field === "undecided") continue;
    const width = numbers.length / singles.length;
    const miss = width > 1 ? Array(width).fill(NaN) : numbers instanceof Int32Array ? -1 : Infinity;
    const expected = singles.flatMap((single) => (single === null ? miss : (single[field] ?? single.b[field])));
    episode.expectSame([...numbers], expected, `${name}Batch differs from ${name} in ${field}`);
  }
}

const TAKES_ENTRY_OPTIONS = /^(raycast|occluded|closestPoint|contains|signedDistance|sweepSphere)$/;
const MISSES = { occluded: false, contains: false, signedDistance: NaN };

/** Asks for a batch, at times again into its own result, and then for each item alone. */
export function batchAndSingles(episode, name, before, items, after, options, batchOptions) {
  const callee = `${episode.api}.${name}`;
  const args = [...before, episode.values.packed(items.flat(2)), ...after];
  const batch = episode.ask(`${callee}Batch`, ...args, { ...options, ...batchOptions });
  if (episode.chance(0.3)) {
    const again = episode.ask(`${callee}Batch`, ...args, { ...options, ...batchOptions, out: batch });
    if (episode.isTracked) episode.expectSame(again, batch, `${name}Batch differs with out`);
  }
  const singles = items.map((item) => episode.ask(callee, ...before, ...item, ...after, options));
  if (episode.isTracked) expectBatch(episode, name, batch, singles);
  if (episode.api === "carom" && TAKES_ENTRY_OPTIONS.test(name) && episode.chance(0.2)) {
    // With a bad entry in front, and a body left out of each of the others.
    const ids = items.map(() => episode.random.integer(-1, 3));
    const numbers = [...(items[0] ?? []).flat().fill(NaN), ...items.flat(2)];
    const more = { ...options, ...batchOptions, invalid: "miss", excludeEach: [...ids.slice(0, 1), ...ids] };
    const found = episode.ask(`${callee}Batch`, ...before, numbers, ...after, more);
    const without = (id) => ({ ...options, exclude: [...(options.exclude ?? []), id] });
    const expected = items.map((item, i) => episode.ask(callee, ...before, ...item, ...after, without(ids[i])));
    if (items.length > 0) expected.unshift(name in MISSES ? MISSES[name] : null);
    if (episode.isTracked) expectBatch(episode, name, found, expected);
  }
  if (singles[0]?.point && singles.length > 1 && episode.chance(0.3)) {
    const out = episode.ask(callee, ...before, ...items[0], ...after, options);
    const again = episode.ask(callee, ...before, ...items[1], ...after, { ...options, out });
    if (episode.isTracked) episode.expectSame(again, singles[1], `${name} differs with out`);
  }
  return singles;
}

export const someItems = (episode, make) => repeat(episode.random.integer(0, episode.chance(0.03) ? 80 : 5), make);

function rays(episode) {
  const { values, api } = episode;
  const target = someTarget(episode);
  const items = someItems(episode, () => [values.point(), values.direction()]);
  const options = { ...values.filter(), maxDistance: episode.maybe(3 * values.size()) };
  if (api === "carom2d") return batchAndSingles(episode, "raycast", [target], items, [], options);
  options.minDistance = episode.maybe(Math.min(values.size(), options.maxDistance ?? Infinity));
  options.side = episode.random.pick(["both", "both", "front", "back"]);
  const include = ["point", "normal", "barycentric", "part"];
  const hits = batchAndSingles(episode, "raycast", [target], items, [], options, { include });
  const blocked = batchAndSingles(episode, "occluded", [target], items, [], options);
  const lists = items.map((ray) => episode.ask("carom.raycastAll", target, ...ray, options));
  if (!episode.isTracked) return;
  hits.forEach((hit, i) => {
    episode.expect(blocked[i] === (hit !== null), "occluded and raycast disagree", i, hit);
    episode.expect(lists[i].length > 0 === (hit !== null), "raycastAll and raycast disagree", i, hit, lists[i]);
  });
}

/** The list starts with the closest point, is sorted, and is only cut short by a limit. */
function nearestList(episode, target, point, options, nearest) {
  const limit = episode.random.integer(1, 6);
  const some = episode.ask("carom.closestPointAll", target, point, { ...options, limit });
  const all = episode.confirm("carom.closestPointAll", target, point, { ...options, limit: Infinity });
  if (!episode.isTracked) return;
  const summary = (found) => found && [found.distance, found.triangle, found.part, found.body];
  episode.expectSame(summary(all[0] ?? null), summary(nearest), "closestPointAll and closestPoint disagree");
  episode.expectSame(some.map(summary), all.slice(0, limit).map(summary), "closestPointAll differs with a limit");
  const isSorted = all.every((found, i) => i === 0 || all[i - 1].distance <= found.distance);
  episode.expect(isSorted, "closestPointAll is not sorted", all);
}

function points(episode) {
  const { values, api } = episode;
  const target = someTarget(episode);
  const items = someItems(episode, () => [values.point()]);
  const options = { ...values.filter(), maxDistance: episode.maybe(3 * values.size()) };
  if (api === "carom2d") {
    for (const [point] of items) {
      episode.ask("carom2d.closestPoint", target, point, options);
      episode.ask("carom2d.contains", target, point, values.filter());
    }
    return;
  }
  const nearest = batchAndSingles(episode, "closestPoint", [target], items, [], options, {
    include: episode.maybe(["normal", "barycentric"]),
  });
  for (const [i, [point]] of items.slice(0, 2).entries()) nearestList(episode, target, point, options, nearest[i]);
  options.rule = episode.maybe(episode.random.pick(["auto", "parity", "winding", "side"]));
  batchAndSingles(episode, "contains", [target], items, [], options);
  const signed = batchAndSingles(episode, "signedDistance", [target], items, [], options);
  const expected = nearest.map((found) => found?.distance ?? options.maxDistance ?? Infinity);
  if (episode.isTracked) episode.expectSame(signed.map(Math.abs), expected, "signedDistance and closestPoint disagree");
}

function pair(episode) {
  const { values, api } = episode;
  const [a, b] = [someBody(episode), someBody(episode)];
  const meets = episode.ask(`${api}.intersects`, a, b, {});
  const gap = episode.confirm(`${api}.distance`, a, b);
  const reverse = episode.confirm(`${api}.distance`, b, a);
  episode.expect(meets === episode.confirm(`${api}.intersects`, b, a), `${api}.intersects depends on the order`);
  for (const found of [gap, reverse]) {
    episode.expect(meets === (found?.distance === 0), `${api}.intersects and distance disagree`, meets, found);
  }
  if (gap && values.isTame && episode.isPlain) {
    const isAlike = Math.abs(gap.distance - reverse.distance) <= 1e3 * values.slack;
    episode.expect(isAlike, `${api}.distance depends on the order`, gap, reverse);
  }
  if (gap && values.isTame && episode.isPlain && gap.distance > 1e3 * values.slack) {
    const isWithin = (maxDistance) => episode.confirm(`${api}.distance`, a, b, { maxDistance }) !== null;
    const holds = isWithin(1.01 * gap.distance) && !isWithin(0.99 * gap.distance);
    episode.expect(holds, `${api}.distance does not honour maxDistance`, gap);
  }
  if (api === "carom2d") {
    const push = episode.confirm("carom2d.pushOut", a, b);
    episode.expect(meets || push === null, "pushOut moves what does not intersect", push);
  } else {
    const { count } = episode.confirm("carom.intersections", a, b, { include: ["segments"] });
    episode.expect(meets === count > 0, "intersects and intersections disagree", meets, count);
    const push = episode.confirm("carom.pushOut", a, b);
    episode.expect(!meets || push !== null, "pushOut leaves what intersects", push);
  }
}

/** Two convex shapes have a contact just if their gap is within the margin, and its depth is minus that gap. */
function resting(episode) {
  const { values, api } = episode;
  const kinds =
    api === "carom" ? ["Box", "Box", "Sphere", "Capsule", "Hull", "Cylinder", "Cone"] : ["Box", "Circle", "Capsule"];
  const [a, b] = repeat(2, () => someBody(episode, ...kinds));
  const margin = 2 * values.size();
  const [deepest] = episode.ask(`${api}.contacts`, a, b, { margin });
  if (!values.isTame || !episode.isPlain) return;
  const { distance } = episode.confirm(`${api}.distance`, a, b);
  const error = deepest ? Math.abs(Math.max(-deepest.depth, 0) - distance) : margin - distance;
  episode.expect(error <= 1e3 * values.slack, `${api}.contacts and distance disagree`, deepest, distance);
}

function againstTarget(episode) {
  const { values, api, random } = episode;
  const [name, options] = random.pick([
    ["intersects", {}],
    ["distance", { maxDistance: episode.maybe(values.size()) }],
    ["contacts", { margin: episode.maybe(values.size()) }],
    ["contacts", {}],
    ["pushOut", {}],
  ]);
  episode.ask(`${api}.${name}`, someBody(episode), someTarget(episode), { ...values.filter(), ...options });
}

export const impactOptions = (episode) => ({
  separation: episode.maybe(episode.values.size() / 8),
  tolerance: episode.chance(0.3) ? episode.values.unit * 1e-4 : undefined,
});

function impact(episode) {
  const { api, random } = episode;
  const movers = [someMotion, someMotion, someBody, ...(api === "carom" ? [someDeformation] : [])];
  const [a, b] = [random.pick(movers)(episode), random.pick([...movers, someTarget])(episode)];
  const options = { ...impactOptions(episode), slide: episode.chance(0.25) };
  const found = episode.ask(`${api}.timeOfImpact`, a, b, options);
  episode.expect(!found || (found.time >= 0 && found.time <= 1), "a time of impact is outside the step", found);
  const isRigid = a.role !== "deformation" && b.role !== "deformation";
  const isOneWay = episode.all("shape").some(({ data }) => data?.oneWay);
  if (options.slide || !isRigid || isOneWay || !episode.values.isTame || !episode.isPlain) return;
  // No contact may come before the reported one. A gap of 0 there could be rounding, so it is looked for twice.
  const end = found?.time ?? 1;
  const at = (mover, time) => (mover.role === "motion" ? episode.make("body", {}, `${mover.text}.at`, time) : mover);
  const time = random.between(0.1, 0.8) * end;
  const meetsAt = (when) => episode.confirm(`${api}.intersects`, at(a, when), at(b, when));
  const isMissed = end > 1e-3 && meetsAt(time) && meetsAt(time + end / 10);
  episode.expect(!isMissed || !episode.isPlain, `${api}.timeOfImpact misses a contact`, found, time);
}

/** Moves a character, at times again into the result, with `more` options. */
export function moveSomeCharacter(episode, level, position, more) {
  const { values, api } = episode;
  const shape = someShape(episode, "Capsule", "Box", api === "carom" ? "Cylinder" : "Circle");
  const args = [`${api}.moveCharacter`, level, shape, position, values.offset()];
  const options = {
    ...values.filter(),
    up: episode.chance(0.2) ? null : episode.maybe(values.direction()),
    skin: episode.maybe(values.size() / 16),
    maxSlope: episode.maybe(episode.random.between(0, 1.5)),
    stepHeight: episode.maybe(values.size()),
    snapDistance: episode.maybe(values.size()),
    ...more,
  };
  const move = episode.ask(...args, options);
  const { grounded, ground, groundNormal } = move;
  episode.expectSame([ground !== null, ground?.normal ?? null], [grounded, groundNormal], `${api}: grounds differ`);
  episode.expect(options.up !== null || !(grounded || move.turn), `${api}: there is ground without up`, move);
  if (episode.chance(0.7)) return;
  const out = episode.confirm(...args.with(3, values.point()), options);
  const again = episode.ask(...args, { ...options, out });
  if (episode.isTracked) episode.expectSame(again, move, `${api}.moveCharacter differs with out`);
}

const character = (episode) => moveSomeCharacter(episode, someTarget(episode), episode.values.point());

export const methodsOf = (api) => ["auto", "sweep", "tree", "grid", ...(api === "carom" ? ["octree"] : [])];

function boxes(episode) {
  const { values, api, random } = episode;
  const corners = repeat(random.integer(0, 40), () => {
    const min = values.point(4);
    return [min, min.map((value) => value + values.size())];
  });
  const overlap = ([low, high], [min, max]) => low.every((value, k) => value <= max[k] && min[k] <= high[k]);
  const expected = corners.flatMap((a, i) => corners.flatMap((b, j) => (i < j && overlap(a, b) ? [[i, j]] : [])));
  const numbers = values.packed(corners.flat(2));
  const method = random.pick(methodsOf(api));
  const out = episode.maybe({ count: 0, pairs: new Int32Array(random.integer(0, 9)) });
  const finder = episode.all("finder")[0] ?? episode.make("finder", {}, `new ${api}.BroadPhase`, { method });
  finder.changes = episode.ask(`${finder.text}.update`, numbers, { out: episode.maybe(finder.changes) });
  for (const { count, pairs } of [
    episode.ask(`${api}.overlappingPairs`, numbers, { method, out }),
    finder.changes.current,
  ]) {
    episode.expectSame(chunks(pairs.subarray(0, 2 * count), 2), expected, `${api}'s broad phase is wrong`);
  }
}

function properties(episode) {
  const shape = someShape(episode);
  episode.confirm("((shape) => ({ ...shape.bounds, closed: shape.closed, solid: shape.solid }))", shape);
}

function disposal(episode) {
  const handles = episode.objects.filter(({ isHandle }) => isHandle);
  const handle = episode.random.pick(handles);
  if (!handle) return;
  episode.confirm(`${handle.text}.dispose`);
  handle.isDisposed = true;
  episode.confirm("scribble");
}

export const COMMON_ACTIONS = [
  rays,
  points,
  pair,
  pair,
  resting,
  againstTarget,
  againstTarget,
  impact,
  impact,
  character,
  boxes,
  properties,
  disposal,
];
