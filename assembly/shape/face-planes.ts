// The planes of a small hull's faces in f32, four at a time: four x, four y and four z of the normals, and then four
// heights above the hull's centre. They give a quick guess at the face by which a line enters, which decides nothing.
import { dot4, greatest4, max4, sub4 } from "../math/lanes";
import { Vec3 } from "../math/vector";

/** A power of two. With more faces, a search by support vertices is quicker than a scan. */
export const MAX_PLANES: u32 = 256;
const GROUP_BYTES: u32 = 64;

export function facePlaneBytes(faceCount: u32): u32 {
  return faceCount > MAX_PLANES ? 0 : ((faceCount + 3) >> 2) * GROUP_BYTES;
}

/** Writes a face's plane, and repeats it to the end of its group, for the sake of the last. Call it in order. */
export function writeFacePlane(planes: usize, face: u32, normal: Vec3, height: f64): void {
  for (let lane = face & 3; lane < 4; lane++) {
    const at = planes + (face >> 2) * GROUP_BYTES + lane * sizeof<f32>();
    for (let row: u32 = 0; row < 4; row++)
      store<f32>(at + row * sizeof<v128>(), f32(row < 3 ? normal.at(row) : height));
  }
}

/** Of the planes that face a line, the one that it crosses last. `start` is relative to the centre, as the heights. */
export function guessEntryFace(planes: usize, faceCount: u32, start: Vec3, direction: Vec3): u32 {
  const x = f32x4.splat(f32(start.x));
  const y = f32x4.splat(f32(start.y));
  const z = f32x4.splat(f32(start.z));
  const dx = f32x4.splat(f32(direction.x));
  const dy = f32x4.splat(f32(direction.y));
  const dz = f32x4.splat(f32(direction.z));
  const lowBits = i32x4.splat(MAX_PLANES - 1);
  let faces = i32x4(0, 1, 2, 3);
  let latest = f32x4.splat(-Infinity);
  for (let at = planes, end = planes + facePlaneBytes(faceCount); at < end; at += GROUP_BYTES) {
    const nx = v128.load(at);
    const ny = v128.load(at, 16);
    const nz = v128.load(at, 32);
    const speed = dot4(nx, ny, nz, dx, dy, dz);
    const time = f32x4.div(sub4(v128.load(at, 48), dot4(nx, ny, nz, x, y, z)), speed);
    // A time carries its face in its low bits. That of a plane that faces away becomes NaN, which `max4` ignores.
    latest = max4(latest, v128.or(v128.or(v128.andnot(time, lowBits), faces), f32x4.ge(speed, f32x4.splat(0))));
    faces = i32x4.add(faces, i32x4.splat(4));
  }
  return min(reinterpret<u32>(greatest4(latest)) & (MAX_PLANES - 1), faceCount - 1);
}
