// Grids of voxels as a VoxelShape takes them, and the mesh and the compound that are their oracles.
import { BoxShape, CompoundShape, MeshShape } from "carom";
import { add, repeat } from "./vectors.js";

export const numberOf = ({ size }, [x, y, z]) => x + size[0] * (y + size[1] * z);
export const placeOf = ({ size: [x, y] }, number) => [
  number % x,
  Math.floor(number / x) % y,
  Math.floor(number / x / y),
];
export const isSolidIn = (grid, place) =>
  place.every((value, axis) => value >= 0 && value < grid.size[axis]) && grid.voxels[numberOf(grid, place)] !== 0;

export function gridOf(size, isSolid, cellSize = [1, 1, 1]) {
  const voxels = new Uint8Array(size[0] * size[1] * size[2]);
  for (let i = 0; i < voxels.length; i++) voxels[i] = isSolid(...placeOf({ size }, i));
  return { size, voxels, cellSize };
}

/** Makers of grids that span more than one brick of 8 on some axis, with uneven cells, and are about 2 across. */
export const GRIDS = Object.entries({
  noise: (random) => () => random.integer(0, 1),
  "sparse noise": (random) => () => random.integer(0, 19) === 0,
  checkerboard: () => (x, y, z) => (x + y + z) % 2,
  "hollow shell": (_, size) => (x, y, z) => [x, y, z].some((value, axis) => value < 2 || value > size[axis] - 2),
  hills: () => (x, y, z) => y <= ((x >> 1) + (z >> 2)) % 5,
  full: () => () => true,
}).map(([name, make]) => [
  name,
  (random) => {
    const size = random.shuffled([5, 9, random.integer(6, 17)]);
    const cellSize = size.map((count) => random.between(1.5, 2.5) / count);
    return gridOf(size, make(random, size), cellSize);
  },
]);

/** The exposed faces, facing outward, and for each triangle its voxel. */
function facesOf(grid) {
  const [positions, owners] = [[], []];
  grid.voxels.forEach((value, number) => {
    const place = placeOf(grid, number);
    for (let side = 0; value && side < 6; side++) {
      const [axis, isHigh] = [side >> 1, side & 1];
      if (isSolidIn(grid, place.with(axis, place[axis] + 2 * isHigh - 1))) continue;
      // Each step is along the face's normal and then along the next two axes.
      for (const [u, v] of isHigh ? ["00", "10", "11", "11", "01", "00"] : ["00", "01", "11", "11", "10", "00"]) {
        const step = [isHigh, Number(u), Number(v)];
        positions.push(...repeat(3, (k) => (place[k] + step[(k + 3 - axis) % 3]) * grid.cellSize[k]));
      }
      owners.push(number, number);
    }
  });
  return { positions: Float64Array.from(positions), owners };
}

export const surfaceDataOf = (grid) => ({ positions: facesOf(grid).positions });

export function surfaceOf(grid) {
  const { positions, owners } = facesOf(grid);
  return { mesh: new MeshShape({ positions }), owners };
}

export function boxAt(grid, number, box = new BoxShape({ halfExtents: grid.cellSize.map((size) => size / 2) })) {
  return box.at({ position: placeOf(grid, number).map((value, axis) => (value + 0.5) * grid.cellSize[axis]) });
}

/** A compound with a box for each solid voxel. */
export function boxesOf(grid) {
  const box = boxAt(grid, 0).shape;
  const solid = [...grid.voxels.keys()].filter((number) => grid.voxels[number]);
  const compound = new CompoundShape(solid.map((number) => boxAt(grid, number, box)));
  box.dispose();
  return compound;
}

/** A call that changes one voxel or a block, and the grid that it leaves. A block may be all solid or all empty. */
export function someEdit(random, grid) {
  const isSingle = random.integer(0, 2) === 0;
  const isWhole = !isSingle && random.integer(0, 5) === 0;
  const min = grid.size.map((count) => (isWhole ? 0 : random.integer(0, count - 1)));
  const size = grid.size.map((count, k) => (isWhole ? count : isSingle ? 1 : random.integer(1, count - min[k])));
  const [least, most] = random.pick([
    [0, 0],
    [1, 1],
    [0, 2],
  ]);
  const patch = gridOf(size, () => random.integer(least, most));
  const voxels = grid.voxels.slice();
  patch.voxels.forEach((value, i) => {
    voxels[numberOf(grid, add(min, placeOf(patch, i)))] = value;
  });
  const args = isSingle ? [...min, patch.voxels[0]] : [{ min, size, voxels: patch.voxels }];
  return { method: isSingle ? "setVoxel" : "setVoxels", args, data: { ...grid, voxels } };
}

/** For ELEMENT_SETS. Boxes have faces inside the solid, so what can see those is held against `surfaceOf` instead. */
export const VOXEL_ROW = {
  data({ random, size: someLength, count }) {
    const size = random.shuffled([random.integer(1, 10), random.integer(1, 4), 1 + Math.round(Math.sqrt(count))]);
    const share = count / (size[0] * size[1] * size[2]);
    const someWidth = () => 2 * (someLength() + someLength()) || someWidth();
    const cellSize = size.map((cells) => someWidth() / cells);
    return gridOf(size, () => random.between(0, 1) < share, cellSize);
  },
  equivalent: boxesOf,
  element: boxAt,
  edit: ({ random }, grid) => someEdit(random, grid),
  isRound: () => false,
  unlike: [
    "raycast",
    "raycast on back faces",
    "raycastAll",
    "closestPoint",
    "signedDistance",
    "sweepSphereAll",
    "contacts",
  ],
};
