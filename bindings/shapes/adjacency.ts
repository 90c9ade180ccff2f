// A mesh's topology, derived when a query first needs it: which vertices coincide, which triangle stands for each
// shared feature, whether the mesh is closed, and whether it is a solid. Each kernel notes its result's address in the
// mesh's record.
import { NOT_SOLID, SOLID_BY_COUNT, SOLID_BY_WINDING } from "../../assembly/memory/records.js";
import type { Scratch } from "../runtime/scratch.js";
import type { DerivedData, MeshStore } from "./mesh-store.js";

/** Room for a hash table of `count` vertices or edges. */
function reserveTable(scratch: Scratch, count: number): number {
  return scratch.reserve(scratch.kernels.idTableBytes(count) >>> 0);
}

/** For each vertex, the lowest-numbered vertex at the same position. */
export const WELDING: DerivedData = {
  bytes: (_, mesh) => mesh.vertexCount * Uint32Array.BYTES_PER_ELEMENT,
  build: (scratch, mesh, address) =>
    scratch.kernels.weld(mesh.record, reserveTable(scratch, mesh.vertexCount), address),
};

/**
 * Assigns each vertex, edge and face (a triangle may be repeated) to the lowest-numbered triangle that has it, so that
 * CCD tests each once. A triangle's byte has a bit for each. It goes by indices, so moving vertices keeps it valid.
 */
export const OWNERS: DerivedData = {
  outlastsUpdates: true,
  bytes: (_, mesh) => mesh.triangleCount,
  build(scratch, mesh, address) {
    const table = reserveTable(scratch, 3 * mesh.triangleCount);
    const hasOwner = scratch.reserve(mesh.vertexCount);
    scratch.kernels.assignOwners(mesh.record, mesh.writeIndices(scratch), table, hasOwner, address);
  },
};

/** Whether every edge between welded vertices has an even number of triangles. */
const CLOSEDNESS: DerivedData = {
  bytes: () => Uint32Array.BYTES_PER_ELEMENT,
  build(scratch, mesh, address) {
    mesh.derive(scratch, WELDING);
    const table = reserveTable(scratch, 3 * mesh.triangleCount);
    const edgeParities = scratch.reserve(3 * mesh.triangleCount);
    const closed = scratch.kernels.isClosed(mesh.record, mesh.writeIndices(scratch), table, edgeParities);
    scratch.heap.u32[address >>> 2] = closed;
  },
};

export function isClosed(scratch: Scratch, mesh: MeshStore): boolean {
  const address = mesh.derive(scratch, CLOSEDNESS);
  return scratch.heap.u32[address >>> 2] !== 0;
}

/** Far-field terms beside the BVH, by which the winding number approximates distant clusters of triangles. */
export const DIPOLES: DerivedData = {
  bytes: (scratch, mesh) => scratch.kernels.dipoleBytes(mesh.record) >>> 0,
  build: (scratch, mesh, address) => scratch.kernels.buildDipoles(mesh.record, address),
};

/** Keeps a block with a mesh until its next update. It is for data whose size is known only while other data is built. */
export function keepBlock(scratch: Scratch, mesh: MeshStore, bytes: number, fill: (address: number) => void): void {
  mesh.derive(scratch, { bytes: () => bytes, build: (_scratch, _mesh, address) => fill(address) });
}

/** Steps 1 and 2 of assembly/mesh/classify.ts, for a welded mesh. Returns its SOLID code. */
function findSolidKind(scratch: Scratch, record: number, solidity: number, indices: number, boundary: number): number {
  const { kernels } = scratch;
  const kind = kernels.findBoundary(record, solidity, indices, boundary);
  if (kind === SOLID_BY_COUNT) return kind;
  return kernels.mendBoundary(record, indices, boundary, scratch.reserve(kernels.mendingBytes(boundary)));
}

/** Whether the rule "auto" gives a mesh an inside. It works on a copy of the record, which SOLIDITY alone may fill. */
const HAS_INSIDE: DerivedData = {
  bytes: () => Uint32Array.BYTES_PER_ELEMENT,
  build(scratch, mesh, address) {
    const { kernels } = scratch;
    mesh.derive(scratch, WELDING);
    const record = scratch.reserve(mesh.recordBytes);
    scratch.copy(record, mesh.record, mesh.recordBytes);
    const [solidity, boundary] = [
      scratch.reserve(kernels.solidityBytes()),
      scratch.reserve(kernels.boundaryBytes(record)),
    ];
    const kind = findSolidKind(scratch, record, solidity, mesh.writeIndices(scratch), boundary);
    scratch.heap.u32[address >>> 2] = Number(kind !== NOT_SOLID);
  },
};

/** The version at which each mesh had its SOLIDITY derived. */
const classified = new WeakMap<MeshStore, number>();

/** As `isSolid`, without what queries need. Every program with a mesh has this, and the rest would be 9 kB more. */
export function hasInside(scratch: Scratch, mesh: MeshStore): boolean {
  if (classified.get(mesh) === mesh.version) return scratch.kernels.isSolidMesh(mesh.record) !== 0;
  const address = mesh.derive(scratch, HAS_INSIDE);
  return scratch.heap.u32[address >>> 2] !== 0;
}

/** What the rule "auto" makes of a mesh. assembly/mesh/classify.ts has the steps. */
const SOLIDITY: DerivedData = {
  bytes: (scratch) => scratch.kernels.solidityBytes(),
  build(scratch, mesh, address) {
    const { kernels } = scratch;
    const { record } = mesh;
    mesh.derive(scratch, WELDING);
    const indices = mesh.writeIndices(scratch);
    const boundary = scratch.reserve(kernels.boundaryBytes(record));
    const kind = findSolidKind(scratch, record, address, indices, boundary);
    const shellCount = kernels.countShells(record, indices, boundary);
    if (kind === SOLID_BY_WINDING) {
      mesh.derive(scratch, DIPOLES);
      keepBlock(scratch, mesh, kernels.capBytes(record) >>> 0, (caps) => kernels.moveCaps(record, caps));
    }
    if (kind !== NOT_SOLID && shellCount > 1) {
      const workspace = scratch.reserve(kernels.shellWorkspaceBytes(record));
      const bytes = (mesh.triangleCount + shellCount) * Uint32Array.BYTES_PER_ELEMENT;
      keepBlock(scratch, mesh, bytes, (kept) => kernels.keepShells(record, indices, workspace, kept));
    }
    classified.set(mesh, mesh.version);
  },
};

/** Whether the rule "auto" gives the mesh an inside. It derives all that the kernels' `encloses` needs. */
export function isSolid(scratch: Scratch, mesh: MeshStore): boolean {
  mesh.derive(scratch, SOLIDITY);
  return scratch.kernels.isSolidMesh(mesh.record) !== 0;
}

/** For a mesh that `isSolid`: whether each triangle faces out of the solid or into it, for the kernels' `facingOf`. */
export const FACINGS: DerivedData = {
  bytes: (_, mesh) => mesh.triangleCount,
  build(scratch, mesh, address) {
    const workspace = scratch.reserve(scratch.kernels.facingWorkspaceBytes(mesh.record));
    scratch.kernels.findFacings(mesh.record, mesh.writeIndices(scratch), workspace, address);
  },
};

/** The number of sets of triangles that are connected through vertices, once cracks are closed. */
export function countShells(scratch: Scratch, mesh: MeshStore): number {
  mesh.derive(scratch, SOLIDITY);
  return scratch.kernels.shellCountOf(mesh.record);
}

/** Three vertex numbers for each of the triangles that span a solid's holes. Any other mesh has none. */
export function copyCaps(scratch: Scratch, mesh: MeshStore): Uint32Array {
  mesh.derive(scratch, SOLIDITY);
  const length = (scratch.kernels.capBytes(mesh.record) >>> 0) / Uint32Array.BYTES_PER_ELEMENT;
  return scratch.copyOut(Uint32Array, scratch.kernels.capsOf(mesh.record) >>> 0, length);
}
