// The rule "auto": decides whether a mesh is a solid, and how its inside is found. The bindings call the steps in turn,
// since each needs memory by what the last one found. The result is a Solidity record (solidity.ts).
// 1. `findBoundary`: cancel the directed edges between vertices at one position. For a clean mesh, none is left.
// 2. `mendBoundary`: close the cracks (cracks.ts). If no edge is left then, crossings are counted with their signs, and
//    if only even numbers of them are, by parity. Otherwise the winding number decides, if the holes are small.
// 3. `countShells` and `keepShells`: if crossings are counted, find the shells that are cavities (shells.ts).

import { Mesh } from "../bvh/sources/mesh";
import { NOT_SOLID, SOLID_BY_COUNT, SOLID_BY_PARITY, SOLID_BY_WINDING } from "../memory/records";
import { rewind, scratchMark } from "../memory/scratch";
import { NO_INDEX, takeArena, U32Array } from "../memory/u32-array";
import { Boundary, DisjointSets } from "./boundary";
import { closeCracks, crackBytes, isAllSlivers, splitCapacity } from "./cracks";
import { holeBytes, spanHoles } from "./holes";
import { shellBytes, weighShells } from "./shells";
import { Solidity, solidityOf } from "./solidity";

/** The record, three u32 for each edge, and four for each vertex. */
export function boundaryBytes(mesh: Mesh): f64 {
  return f64(offsetof<Boundary>()) + 36 * f64(mesh.triangleCount) + 16 * f64(mesh.vertexCount) + 64;
}

export function isSolidMesh(mesh: Mesh): bool {
  return mesh.isSolid;
}

function setKind(mesh: Mesh, kind: i32): i32 {
  solidityOf(mesh).kind = kind;
  mesh.isSolid = kind !== NOT_SOLID;
  return kind;
}

/** Step 1, for a welded mesh. Returns the SOLID code that the mesh has without mending. */
export function findBoundary(mesh: Mesh, solidity: Solidity, indices: U32Array, boundary: Boundary): i32 {
  const mark = scratchMark();
  const arena = takeArena(changetype<usize>(boundary));
  const count = mesh.triangleCount * 3;
  arena.bytes(offsetof<Boundary>());
  boundary.tails = arena.u32Array(count);
  boundary.heads = arena.u32Array(count);
  boundary.count = 0;
  boundary.vertexCount = mesh.vertexCount;
  boundary.shells = changetype<DisjointSets>(arena.u32Array(mesh.vertexCount)).separate(mesh.vertexCount);
  boundary.ends = arena.u32Array(mesh.vertexCount);
  boundary.sums = arena.u32Array(mesh.vertexCount);
  boundary.uses = arena.u32Array(mesh.vertexCount);
  boundary.isBranched = false;
  for (let i: u32 = 0; i < count; i += 3) {
    const a = mesh.weldedVertex(indices.at(i));
    const b = mesh.weldedVertex(indices.at(i + 1));
    const c = mesh.weldedVertex(indices.at(i + 2));
    if (a === b || b === c || c === a) {
      // Its edges cancel each other, and are not to count as a third and a fourth on an edge.
      boundary.shells.join(a, a === b ? c : b);
      continue;
    }
    boundary.append(a, b);
    boundary.append(b, c);
    boundary.append(c, a);
  }
  boundary.cancel(arena.u32Array(count));
  memory.fill(changetype<usize>(solidity), 0, offsetof<Solidity>());
  mesh.solidity = changetype<usize>(solidity);
  mesh.exposed = 0;
  rewind(mark);
  return setKind(mesh, boundary.count === 0 ? SOLID_BY_COUNT : boundary.isEven ? SOLID_BY_PARITY : NOT_SOLID);
}

export function mendingBytes(boundary: Boundary): f64 {
  return crackBytes(boundary) + holeBytes(splitCapacity(boundary.count)) + 4 * f64(boundary.vertexCount) + 8;
}

/** Step 2. Returns the SOLID code. The caps of a solid with holes stay in the workspace until `moveCaps`. */
export function mendBoundary(mesh: Mesh, indices: U32Array, boundary: Boundary, workspace: usize): i32 {
  const solidity = solidityOf(mesh);
  if (isAllSlivers(mesh, indices)) return solidity.kind;
  const mark = scratchMark();
  const arena = takeArena(workspace);
  const gap = closeCracks(mesh, boundary, arena);
  if (boundary.count === 0 || (boundary.isEven && !mesh.isSolid)) {
    solidity.gap = gap;
    setKind(mesh, boundary.count === 0 ? SOLID_BY_COUNT : SOLID_BY_PARITY);
  } else if (!mesh.isSolid) {
    const holes = spanHoles(mesh, boundary, arena.u32Array(mesh.vertexCount), arena);
    if (holes.areSmall(indices)) {
      solidity.caps = holes.caps;
      solidity.capCount = holes.capCount;
      setKind(mesh, SOLID_BY_WINDING);
    }
  }
  rewind(mark);
  return solidity.kind;
}

export function capBytes(mesh: Mesh): u32 {
  return 3 * solidityOf(mesh).capCount * sizeof<u32>();
}

export function capsOf(mesh: Mesh): U32Array {
  return solidityOf(mesh).caps;
}

export function moveCaps(mesh: Mesh, caps: U32Array): void {
  memory.copy(changetype<usize>(caps), changetype<usize>(solidityOf(mesh).caps), capBytes(mesh));
  solidityOf(mesh).caps = caps;
}

/** Step 3. Leaves each triangle's shell in `indices`, by id, and returns the number of shells. */
export function countShells(mesh: Mesh, indices: U32Array, boundary: Boundary): u32 {
  const numbers = boundary.ends.clear(mesh.vertexCount);
  let count: u32 = 0;
  for (let id: u32 = 0; id < mesh.triangleCount; id++) {
    const root = boundary.shells.find(mesh.weldedVertex(indices.at(3 * id)));
    if (numbers.at(root) === NO_INDEX) numbers.set(root, count++);
    indices.set(id, numbers.at(root));
  }
  solidityOf(mesh).shellCount = count;
  solidityOf(mesh).isBranched = boundary.isBranched;
  return count;
}

export function shellWorkspaceBytes(mesh: Mesh): f64 {
  return shellBytes(mesh.triangleCount, solidityOf(mesh).shellCount);
}

/** `numbers` is what `countShells` left. `kept` has a u32 for each triangle and for each shell. */
export function keepShells(mesh: Mesh, numbers: usize, workspace: usize, kept: usize): void {
  const mark = scratchMark();
  const solidity = solidityOf(mesh);
  const bytes = mesh.triangleCount * sizeof<u32>();
  memory.copy(kept, numbers, bytes);
  solidity.shells = changetype<U32Array>(kept);
  solidity.shellCodes = changetype<U32Array>(kept + bytes);
  if (solidity.kind === SOLID_BY_COUNT) weighShells(mesh, takeArena(workspace));
  rewind(mark);
}

export function shellCountOf(mesh: Mesh): u32 {
  return solidityOf(mesh).shellCount;
}
