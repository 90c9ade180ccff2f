// Jolt's HeightFieldShape, with its defaults, which are also its quickest and most accurate settings.
import type { Hills } from "../workloads/hills.js";
import { create, jolt, SCALE, world } from "./jolt.js";

/** Jolt cuts a cell along the other diagonal, so it is given the unit square mirrored along x, and rays likewise. */
export function mirrored(rays: Float32Array): Float32Array {
  return rays.map((value, i) => (i % 6 === 0 ? 1 - value : i % 6 === 3 ? -value : value));
}

/** The caller must destroy `shape`. */
export function buildHeightField({ columns, cellSize, heights }: Hills) {
  const freeBefore = world.sGetFreeMemory();
  const settings = new jolt.HeightFieldShapeSettings();
  settings.mSampleCount = columns;
  settings.mScale.Set(SCALE * cellSize, SCALE, SCALE * cellSize);
  settings.mHeightSamples.resize(heights.length);
  const first = jolt.getPointer(settings.mHeightSamples.data()) / 4;
  for (let start = 0; start < heights.length; start += columns)
    jolt.HEAPF32.set(heights.slice(start, start + columns).reverse(), first + start);
  const shape = create(settings);
  const placed = new jolt.TransformedShape();
  placed.mShape = shape;
  placed.mShapePositionCOM.Set(0, 0, 0);
  placed.mShapeRotation.Set(0, 0, 0, 1);
  shape.Release();
  return { shape: placed, bytes: freeBefore - world.sGetFreeMemory() };
}
