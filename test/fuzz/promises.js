// The functions that answer later: a pool against this thread, and files with and without damage.
import { chunks, repeat } from "../support/vectors.js";
import { impactOptions } from "./queries.js";
import {
  MESH_FACTS,
  meshData,
  someBody,
  someDeformation,
  someGroups,
  someMotion,
  someShape,
  someTarget,
} from "./shapes.js";
import { Code } from "./source.js";
import { someConfigurations } from "./worlds.js";

function pooledCall(episode) {
  const { values, random } = episode;
  const items = (...makers) => values.packed(repeat(random.integer(0, 9), () => makers.map((make) => make())).flat(2));
  const rays = () => [someTarget(episode), items(values.point, values.direction), values.filter()];
  const points = () => [someTarget(episode), items(values.point), values.filter()];
  const makers = {
    raycastBatch: rays,
    occludedBatch: rays,
    closestPointBatch: points,
    containsBatch: points,
    signedDistanceBatch: points,
    sweepSphereBatch: () => [someTarget(episode), items(values.point, values.point), values.size(), {}],
    intersections: () => [someBody(episode, "Mesh"), someBody(episode), { include: episode.maybe(["segments"]) }],
    selfIntersections: () => [someShape(episode, "Mesh"), {}],
    selfTimeOfImpact: (a = someDeformation(episode)) => [a, { ...impactOptions(episode), ...someGroups(episode, a) }],
    featureImpacts(a = someDeformation(episode)) {
      const b = episode.maybe(random.pick([someDeformation, someMotion, () => someBody(episode, "Mesh")])(episode));
      return [a, b, { ...impactOptions(episode), ...(b ? {} : someGroups(episode, a)) }];
    },
  };
  const name = random.pick(Object.keys(makers));
  return [name, makers[name]()];
}

/** A pool reads its target at the call, so nothing that happens before it answers may show. */
async function pooled(episode) {
  const [name, args] = pooledCall(episode);
  await episode.abuseLater(`pool.${name}`, args);
  const expected = episode.confirm(`carom.${name}`, ...args);
  const answer = episode.later(`pool.${name}`, args);
  if (episode.chance(0.3)) episode.confirm(`${(args[0].shape ?? args[0]).text}.dispose`);
  episode.expectSame(await answer, expected, `a pool's ${name} differs from one thread's`);
}

async function aborted(episode) {
  const [name, args] = pooledCall(episode);
  const signal = new Code(`abortedAfter(${episode.random.integer(0, 9)})`);
  await episode.later(`pool.${name}`, args.with(-1, { ...args.at(-1), signal }));
}

async function pooledWhole(episode) {
  const [world] = episode.all("world");
  if (world && episode.chance(0.6)) {
    const name = episode.random.pick(["intersectsBatch", "firstIntersection", "distanceBatch"]);
    const [ids, configurations] = someConfigurations(episode, world);
    const args = [ids, episode.values.packed(configurations.flat(2)), {}];
    await episode.abuseLater(`pool.${name}`, [world, ...args]);
    const expected = episode.confirm(`${world.text}.${name}`, ...args);
    return episode.expectSame(
      await episode.later(`pool.${name}`, [world, ...args]),
      expected,
      `a pool's ${name} differs`,
    );
  }
  if (world) {
    await episode.abuseLater("pool.clashes", [world, {}]);
    const expected = episode.confirm(`${world.text}.clashes`);
    return episode.expectSame(await episode.later("pool.clashes", [world]), expected, "a pool's clashes differ");
  }
  const data = meshData(episode);
  await episode.abuseLater("pool.buildMesh", [data, {}]);
  const built = await episode.later("pool.buildMesh", [data]);
  const own = episode.make("shape", MESH_FACTS, "new carom.MeshShape", data);
  if (episode.isPlain) episode.expectSame(built.serialize(), own.value.serialize(), "a pool builds another mesh");
}

const lines = (rows, start = "") => rows.map((row) => `${start}${row.join(" ")}\n`).join("");

const WRITERS = {
  obj: (points, faces) =>
    lines(points, "v ") +
    lines(
      faces.map((face) => face.map((i) => i + 1)),
      "f ",
    ),
  stl(points, faces) {
    const facet = (face) =>
      `facet normal 0 0 0\nouter loop\n${lines(
        face.map((i) => points[i]),
        "vertex ",
      )}endloop\nendfacet\n`;
    return `solid a\n${faces.map(facet).join("")}endsolid a\n`;
  },
  ply: (points, faces) =>
    `ply\nformat ascii 1.0\nelement vertex ${points.length}\n${lines([["x"], ["y"], ["z"]], "property double ")}` +
    `element face ${faces.length}\nproperty list uchar int vertex_indices\nend_header\n${lines(points)}${lines(faces, "3 ")}`,
  gltf(points, faces) {
    const bytes = Buffer.from(Float32Array.from(faces.flat().flatMap((i) => points[i])).buffer);
    const file = {
      asset: { version: "2.0" },
      scenes: [{ nodes: [0] }],
      nodes: [{ children: [1], scale: [1, 2, 3] }, { mesh: 0 }],
      meshes: [{ primitives: [{ attributes: { POSITION: 0 }, mode: 4 }] }],
      accessors: [{ bufferView: 0, componentType: 5126, count: 3 * faces.length, type: "VEC3" }],
      bufferViews: [{ buffer: 0, byteOffset: 0, byteLength: bytes.length, byteStride: 12 }],
      buffers: [{ byteLength: bytes.length, uri: `data:application/octet-stream;base64,${bytes.toString("base64")}` }],
    };
    return JSON.stringify(file);
  },
};
const ODD_WORDS = [
  "",
  "-1",
  "0",
  "1",
  "0.5",
  "1e999",
  "nan",
  "4294967296",
  "null",
  "[]",
  "{}",
  '"a"',
  "\n",
  "\0",
  "/",
  "binary_little_endian",
];

async function files(episode) {
  const { random } = episode;
  const { positions, indices } = meshData(episode);
  const words = random
    .pick(Object.values(WRITERS))(chunks(positions, 3), chunks(indices, 3))
    .split(/([\w.+-]+)/);
  for (let left = random.integer(0, 3); left > 0; left--) {
    words[random.integer(0, words.length - 1)] = random.pick(random.pick([ODD_WORDS, ODD_WORDS, words]));
  }
  const text = words.slice(0, episode.chance(0.1) ? random.integer(0, words.length) : undefined).join("");
  const content = episode.chance(0.8) ? text : new TextEncoder().encode(text);
  await episode.abuseLater("io.readModel", [content, {}]);
  const merged = episode.ask("io.mergeParts", await episode.later("io.readModel", [content]));
  episode.make("shape", MESH_FACTS, "new carom.MeshShape", merged).isDoubtful = true;
}

export const PROMISE_ACTIONS = [pooled, aborted, pooledWhole, files];
