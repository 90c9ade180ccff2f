// Shapes of every kind, degenerate ones often, and bodies and motions made of them.
import { ELEMENT_SETS } from "../support/element-sets.js";
import {
  boxMesh,
  bumpySphere,
  copiesOf,
  gridMesh,
  joined,
  latticeSoup,
  mapVertices,
  soupOf,
  sphereMesh,
} from "../support/meshes.js";
import { chunks, repeat } from "../support/vectors.js";

export function meshData(episode) {
  const { random, values } = episode;
  const { unit, offset, number } = values;
  const scaled = (mesh) => mapVertices(mesh, (point) => point.map((value) => value * unit));
  const mesh = random.pick([
    () => boxMesh(offset(), offset()),
    () => joined(boxMesh(offset(), offset()), boxMesh(offset(), offset())),
    () => scaled(episode.chance(0.2) ? bumpySphere(random, 2) : sphereMesh(random.integer(0, 1))),
    () => mapVertices(sphereMesh(random.integer(0, 1)), () => offset()),
    () => scaled(gridMesh(random.integer(1, episode.chance(0.1) ? 9 : 4), () => random.pick([0, number(1)]))),
    () => scaled(latticeSoup(random, random.integer(1, 24))),
    () => soupOf(repeat(random.integer(0, 12), () => repeat(3, () => offset()))),
    () =>
      copiesOf(
        repeat(3, () => offset()),
        random.integer(1, 20),
      ),
  ])();
  return { ...mesh, positions: random.pick([Float32Array, Float64Array]).from(mesh.positions) };
}

const cloud = ({ random, values }, most) => repeat(random.integer(1, most), () => values.offset()).flat();
const rounded = ({ values }) => ({ radius: values.size(), halfHeight: values.size() });
const ball = ({ values }) => ({ radius: values.size() });
const box = ({ values }) => ({ halfExtents: values.offset().map(Math.abs) });

function star({ random, values }) {
  const count = random.integer(3, 12);
  const corner = (i, reach = values.size() + values.unit / 2) =>
    [Math.cos, Math.sin].map((part) => reach * part((2 * Math.PI * i) / count));
  return repeat(count, (i) => corner(i)).flat();
}

/** What the rows of ELEMENT_SETS make their data and their edits from. */
export function elementSource(episode) {
  const { random, values } = episode;
  return {
    random,
    point: () => values.offset(),
    size: values.size,
    count: random.integer(0, episode.chance(0.2) ? 40 : 8),
  };
}

const MAKERS = {
  carom: {
    Mesh: meshData,
    ...Object.fromEntries(
      Object.entries(ELEMENT_SETS).map(([kind, { data }]) => [kind, (episode) => data(elementSource(episode))]),
    ),
    Sphere: ball,
    Box: box,
    Capsule: rounded,
    Cylinder: rounded,
    Cone: rounded,
    HalfSpace: ({ values }) => ({ plane: [...values.direction(), values.number() * values.unit] }),
    Hull: (episode) => ({ positions: cloud(episode, 14), radius: episode.maybe(episode.values.size()) }),
    Compound: (episode) => repeat(episode.random.integer(0, 4), () => someBody(episode)),
  },
  carom2d: {
    Circle: ball,
    Box: box,
    Capsule: rounded,
    Polygon: (episode) => ({ positions: episode.chance(0.5) ? star(episode) : cloud(episode, 6) }),
    Polyline: (episode) => ({
      positions: cloud(episode, 9),
      loop: episode.maybe(true),
      oneWay: episode.chance(0.2) ? episode.values.direction() : undefined,
    }),
    TileMap({ random, values }) {
      const [columns, rows] = repeat(2, () => random.integer(1, 6));
      const tiles = repeat(columns * rows, () => random.integer(0, 1));
      return { columns, rows, tiles, tileSize: values.size() || values.unit };
    },
  },
};

export const MESH_FACTS = { kind: "Mesh", view: (mesh) => [mesh.bounds, mesh.toMeshData()] };

export function newShape(episode, wanted) {
  const { api, random } = episode;
  const kind = wanted ?? (api === "carom" && episode.chance(0.3) ? "Mesh" : random.pick(Object.keys(MAKERS[api])));
  episode.values.rezoom();
  const data = MAKERS[api][kind](episode);
  const isRound = kind === "Compound" || kind === "HalfSpace" || data.radius !== undefined;
  const callee = `new ${api}.${kind}Shape`;
  const view = kind in ELEMENT_SETS ? (set) => [set.bounds, set.toMeshData?.()] : undefined;
  if (kind !== "Mesh") return episode.make("shape", { kind, data, isRound, view }, callee, data);
  return episode.make("shape", MESH_FACTS, callee, data, { volume: random.pick(["aabb", "obb", "sphere"]) });
}

export function someShape(episode, ...kinds) {
  const known = episode.all("shape").filter(({ kind }) => kinds.length === 0 || kinds.includes(kind));
  const shape = episode.random.pick(known.slice(-6));
  if (shape && episode.chance(shape.isDisposed ? 0.2 : 0.8)) return shape;
  return newShape(episode, episode.random.pick(kinds));
}

export function someBody(episode, ...kinds) {
  const shape = someShape(episode, ...kinds);
  if (episode.chance(0.15)) return shape;
  return episode.make("body", { shape }, `${shape.text}.at`, episode.values.pose(shape.isRound));
}

export function someTarget(episode) {
  const worlds = episode.all("world");
  return worlds.length > 0 && episode.chance(0.3) ? episode.random.pick(worlds) : someBody(episode);
}

export function someMotion(episode) {
  const shape = someShape(episode);
  const from = episode.values.rigid();
  const to = episode.chance(0.5) ? episode.values.rigid() : { ...from, position: episode.values.point() };
  return episode.make("motion", { shape }, `${shape.text}.moving`, from, to);
}

/** New positions for a mesh: shifted as one, each on its own, or a few of them. */
export function movedPositions(episode, mesh) {
  const { positions } = episode.confirm(`${mesh.text}.toMeshData`);
  const shift = episode.values.offset();
  const share = episode.random.pick([0, 0.2, 1]);
  const move = (point) => (episode.chance(share) ? episode.values.offset() : point.map((x, i) => x + shift[i]));
  return positions.constructor.from(chunks(positions, 3).flatMap(move));
}

/** The option `vertexGroups` for a deformation against itself, or nothing. */
export function someGroups(episode, { shape }) {
  const groupOf = () => episode.random.pick([0, 1, 1, 1, 2]);
  return episode.chance(0.3) ? { vertexGroups: episode.values.packed(repeat(shape.value.vertexCount, groupOf)) } : {};
}

export function someDeformation(episode) {
  const shape = someShape(episode, "Mesh");
  return episode.make("deformation", { shape }, `${shape.text}.deforming`, movedPositions(episode, shape));
}
