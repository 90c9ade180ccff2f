// Poses and planes of three.js, Babylon.js and PlayCanvas, against what each engine itself computes.
import { createRequire } from "node:module";
import { BoxShape, HalfSpaceShape, pointPlaneDistance, World } from "carom";
import * as THREE from "three";
import { expect, test } from "vitest";

const require = createRequire(import.meta.url);
const babylon = (path) => import(`@babylonjs/core/${path}.js`);
const playcanvas = (path) =>
  import(require.resolve("playcanvas").replace(/build\b.*/, `build/playcanvas/src/${path}.js`));

const box = new BoxShape({ halfExtents: [1, 1, 1] });
const expectPose = (pose, numbers) => {
  const { matrix } = box.at(pose);
  for (const [i, number] of [...numbers()].entries()) expect(matrix[i]).toBeCloseTo(number, 5);
};

test.each([
  ["a child", () => {}],
  ["a pivot", (node) => Object.assign(node, { pivot: new THREE.Vector3(1, 2, 3) })],
  ["a matrix set by hand", (node) => Object.assign(node, { matrixAutoUpdate: false }).matrix.makeTranslation(4, 5, 6)],
  [
    "a parent's matrix set by hand",
    ({ parent }) => Object.assign(parent, { matrixAutoUpdate: false }).matrix.makeRotationX(1),
  ],
  [
    "a world matrix set by hand",
    (node) => Object.assign(node, { matrixWorldAutoUpdate: false }).matrixWorld.makeScale(1, 2, 3),
  ],
])("an Object3D stands where three.js's next frame draws it: %s", (_, edit) => {
  const [scene, group, node] = [new THREE.Scene(), new THREE.Group(), new THREE.Object3D()];
  scene.add(group.add(node));
  scene.updateMatrixWorld();
  group.position.x = 10;
  group.scale.set(1, 2, -3);
  node.position.set(1, 2, 3);
  node.rotation.set(0.3, 0.5, 0.7);
  edit(node);
  const world = new World();
  world.setPose(world.add(box), node);
  const { matrix } = box.at(node);
  scene.updateMatrixWorld();
  for (const found of [matrix, world.get(0).matrix])
    expect(found.map((x) => x + 0)).toEqual(node.matrixWorld.elements.map((x) => x + 0));
});

test("Babylon.js's nodes, matrices, vectors and planes mean what they mean there", { timeout: 60_000 }, async () => {
  const paths = ["Engines/nullEngine", "scene", "Meshes/transformNode", "Maths/math.vector", "Maths/math.plane"];
  const B = Object.assign({}, ...(await Promise.all(paths.map(babylon))));
  const engine = new B.NullEngine();
  const scene = new B.Scene(engine);
  const [parent, node] = ["parent", "node"].map((name) => new B.TransformNode(name, scene));
  node.parent = parent;
  node.rotation.set(0.3, 0.5, 0.7);
  node.scaling.set(1, 2, 3);
  node.setPivotPoint(new B.Vector3(1, 0, 2));
  for (const x of [10, 20]) {
    parent.position.x = x;
    expectPose(node, () => node.computeWorldMatrix(true).m);
  }
  const [scale, quaternion, position] = [node.scaling, node.rotation.toQuaternion(), new B.Vector3(4, 5, 6)];
  const matrix = B.Matrix.Compose(scale, quaternion, position);
  for (const pose of [matrix, { scale, quaternion, position }]) expectPose(pose, () => matrix.m);
  expect(() => box.at(position)).toThrow("`x` but no `position`");
  const plane = new B.Plane(0, 0.6, 0.8, 2);
  expect(pointPlaneDistance(position, plane)).toBeCloseTo(plane.signedDistanceTo(position), 12);
  engine.dispose();
});

test("PlayCanvas's nodes, matrices, vectors and planes mean what they mean there", async () => {
  const paths = ["scene/graph-node", "core/math/mat4", "core/math/vec3", "core/math/quat", "core/shape/plane"];
  const pc = Object.assign({}, ...(await Promise.all(paths.map(playcanvas))));
  const [parent, node] = [new pc.GraphNode(), new pc.GraphNode()];
  parent.addChild(node);
  node.setLocalEulerAngles(10, 20, 30);
  node.setLocalScale(1, 2, 3);
  for (const x of [10, 20]) {
    parent.setLocalPosition(x, 0, 0);
    expectPose(node, () => node.getWorldTransform().data);
  }
  const [position, quaternion, scale] = [new pc.Vec3(4, 5, 6), node.getLocalRotation(), node.getLocalScale()];
  const matrix = new pc.Mat4().setTRS(position, quaternion, scale);
  for (const pose of [matrix, { position, quaternion, scale }]) expectPose(pose, () => matrix.data);
  const plane = new pc.Plane().setFromPointNormal(position, new pc.Vec3(0, 1, 0));
  expect(pointPlaneDistance([0, 7, 0], plane)).toBe(2);
});

test("three.js's Plane keeps its side, and a look-alike of unknown sign is refused", () => {
  const plane = new THREE.Plane(new THREE.Vector3(0, 1, 0), -2);
  const point = new THREE.Vector3(1, 7, 3);
  expect(pointPlaneDistance(point, plane)).toBe(plane.distanceToPoint(point));
  expect(new HalfSpaceShape({ plane }).plane).toEqual([0, 1, 0, 2]);
  for (const key of ["d", "distance"])
    expect(() => pointPlaneDistance(point, { normal: [0, 1, 0], [key]: 2 })).toThrow("plane must be");
});
