// The shapes made of elements, other than the mesh, against their equivalents (test/support/element-sets.js).
import { agree, ELEMENT_SETS, queriesFor } from "../support/element-sets.js";
import { add } from "../support/vectors.js";
import { elementSource, someShape } from "./shapes.js";
import { applied } from "./source.js";

const someSet = (episode) => someShape(episode, ...Object.keys(ELEMENT_SETS));

function editSet(episode, set = someSet(episode)) {
  const { method, args, data } = ELEMENT_SETS[set.kind].edit(elementSource(episode), set.data);
  episode.edit(`${set.text}.${method}`, ...args);
  set.data = data;
}

/** It is off the lattice, since the two shapes may round a graze or a touch either way. */
function someProbe(episode) {
  const { random, values } = episode;
  const [from, to] = [3, 1].map((reach) => add(values.point(reach), random.point(values.unit / 2)));
  const [radius, margin] = [0, 1].map(() => values.unit * random.between(0, 0.5));
  const shape = someShape(episode);
  const quaternion = [...random.point(), 1];
  const [start, end] = [from, to].map((position) => ({ position, quaternion }));
  const body = episode.make("body", { shape }, `${shape.text}.at`, end);
  return {
    from,
    to,
    radius,
    margin,
    body,
    motion: episode.make("motion", { shape }, `${shape.text}.moving`, start, end),
  };
}

function setAgainstEquivalent(episode) {
  const { values } = episode;
  const set = someSet(episode);
  if (episode.chance(0.3)) editSet(episode, set);
  // Bound arguments are not spoiled.
  const equivalent = episode.make("oracle", {}, applied("equivalentOf.bind", null, set.kind, set.data));
  const pose = values.pose(true);
  const [target, oracle] = [set, equivalent].map((shape) => episode.make("body", { shape }, `${shape.text}.at`, pose));
  const probe = someProbe(episode);
  const ask = (name, ...args) => episode.confirm(`carom.${name}`, ...args);
  for (const [name, { run, looseness = 1 }] of queriesFor(ELEMENT_SETS[set.kind])) {
    const [found, expected] = [target, oracle].map((body) => run(ask, body, probe));
    // A field lifts a cloud or lines as a whole, but a compound part by part.
    const isLifted = name === "contacts" && episode.evaluate(probe.body.text).shape.kind === "heightField";
    const holds =
      !values.isTame || !episode.isPlain || isLifted || agree(found, expected, 10 * looseness * values.slack);
    episode.expect(holds, `${name} on a ${set.kind}Shape differs from its equivalent`, found, expected);
  }
}

export const ELEMENT_ACTIONS = [editSet, setAgainstEquivalent, setAgainstEquivalent];
