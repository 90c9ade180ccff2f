// Joins the vertices that are at exactly one place. The peers repeat a vertex for each face that has it.

export interface Mesh<T extends Float32Array | Float64Array = Float32Array | Float64Array> {
  positions: T;
  indices: Uint32Array;
}

/** Mixes a word into a hash, as MurmurHash2 does. */
export function mixed(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x5bd1e995);
  return product ^ (product >>> 15);
}

/** Drops the triangles that have two corners at one place, and the vertices that none uses. */
export function weld<T extends Float32Array | Float64Array>(source: T, triangles: ArrayLike<number>): Mesh<T> {
  // Adding 0 turns -0 into 0, so that equal numbers have equal bits.
  for (let i = 0; i < source.length; i++) source[i] += 0;
  const words = new Int32Array(source.buffer, source.byteOffset, source.byteLength / 4);
  const width = (3 * source.BYTES_PER_ELEMENT) / 4;
  const count = source.length / 3;
  const isSame = (a: number, b: number): boolean =>
    source[3 * a] === source[3 * b] &&
    source[3 * a + 1] === source[3 * b + 1] &&
    source[3 * a + 2] === source[3 * b + 2];

  // An open-addressing table of the first vertex at each place.
  const table = new Int32Array(2 ** (33 - Math.clz32(count))).fill(-1);
  const mask = table.length - 1;
  const firsts = new Int32Array(count);
  for (let vertex = 0; vertex < count; vertex++) {
    let hash = 0;
    for (let i = 0; i < width; i++) hash = mixed(hash, words[width * vertex + i]);
    let slot = mixed(hash, 0) & mask;
    while (table[slot] >= 0 && !isSame(table[slot], vertex)) slot = (slot + 1) & mask;
    if (table[slot] < 0) table[slot] = vertex;
    firsts[vertex] = table[slot];
  }

  const numbers = table.fill(-1);
  const positions = source.slice() as T;
  const indices = new Uint32Array(triangles.length);
  let vertexCount = 0;
  let indexCount = 0;
  const add = (vertex: number): void => {
    if (numbers[vertex] < 0) {
      for (let axis = 0; axis < 3; axis++) positions[3 * vertexCount + axis] = source[3 * vertex + axis];
      numbers[vertex] = vertexCount++;
    }
    indices[indexCount++] = numbers[vertex];
  };
  for (let i = 0; i < triangles.length; i += 3) {
    const a = firsts[triangles[i]];
    const b = firsts[triangles[i + 1]];
    const c = firsts[triangles[i + 2]];
    if (a === b || b === c || c === a) continue;
    add(a);
    add(b);
    add(c);
  }
  return { positions: positions.slice(0, 3 * vertexCount) as T, indices: indices.slice(0, indexCount) };
}
