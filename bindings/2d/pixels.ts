// Pixel-perfect overlap of sprites.
import { MAX_SPRITE_SIDE } from "../../assembly/memory/limits.js";
import { PIXEL_HEADER_BYTES, PIXEL_ROW_PADDING } from "../../assembly/memory/records.js";
import {
  badNumber,
  checkCount,
  checkFlag,
  checkObject,
  checkOptionalSize,
  checkOptions,
  countRecords,
  toTyped,
} from "../runtime/check.js";
import { invalid, tooLarge } from "../runtime/error.js";
import { Resource, recordOf, STATE } from "../runtime/handle.js";
import { call } from "../runtime/runtime.js";
import type { Numbers } from "../runtime/types.js";
import type { Vec2Like } from "./types.js";

const CHANNELS = 4;

function checkSide(name: string, value: unknown): number {
  if (value === undefined) throw invalid(name, "a whole number", value);
  const side = checkCount(name, value, 0, 0);
  if (side > MAX_SPRITE_SIDE) throw tooLarge(name, side, MAX_SPRITE_SIDE, "pixels");
  return side;
}

/** A sprite's collision mask: one bit for each pixel. */
export class PixelMask extends Resource {
  readonly width: number;
  readonly height: number;

  /**
   * Takes an `ImageData`, or an object like one: red, green, blue and alpha for each pixel, row by row. A pixel is set
   * if its alpha is above `threshold`, by default 0. `flipX` and `flipY` mirror it.
   */
  constructor(
    image: { width: number; height: number; data: Numbers },
    options?: { threshold?: number; flipX?: boolean; flipY?: boolean },
  ) {
    super();
    const { threshold, flipX, flipY } = checkOptions(options, "threshold flipX flipY");
    const least = checkOptionalSize("threshold", threshold, 0);
    const flipsX = checkFlag("flipX", flipX, false);
    const flipsY = checkFlag("flipY", flipY, false);
    const { data } = checkObject("image", image, "width, height and data");
    const width = checkSide("width", image.width);
    const height = checkSide("height", image.height);
    const length = countRecords("data", data, 1);
    if (length !== CHANNELS * width * height) {
      throw invalid("data.length", `${CHANNELS * width * height}, 4 for each of ${width} by ${height} pixels`, length);
    }
    const channels = toTyped("data", data, length);
    const rowBytes = Math.ceil(width / 8) + PIXEL_ROW_PADDING;
    const state = this[STATE];
    state.record = state.owned.allocateFilled(PIXEL_HEADER_BYTES + height * rowBytes, (record) =>
      call((scratch) => {
        scratch.heap.u32.set([width, height, rowBytes], record >>> 2);
        const bits = scratch.view(Uint8Array, record + PIXEL_HEADER_BYTES, height * rowBytes).fill(0);
        // `at` steps through the alpha values. Column c is bit c & 7 of byte c >> 3 of its row.
        for (let y = 0, at = CHANNELS - 1; y < height; y++) {
          const row = (flipsY ? height - 1 - y : y) * rowBytes;
          for (let x = 0; x < width; x++, at += CHANNELS) {
            const column = flipsX ? width - 1 - x : x;
            if (!Number.isFinite(channels[at])) throw badNumber(`data[${at}]`, channels[at]);
            if (channels[at] > least) bits[row + (column >> 3)] |= 1 << (column & 7);
          }
        }
      }),
    );
    this.width = width;
    this.height = height;
  }
}

function maskOf(name: string, mask: unknown): number {
  if (mask instanceof PixelMask) return recordOf(name, mask);
  throw invalid(name, "a PixelMask", mask);
}

/** How many set pixels coincide when B's first pixel lies at `offset` from A's: whole numbers of columns and rows. */
export function overlappingPixels(a: PixelMask, b: PixelMask, offset: Vec2Like): number {
  return call((scratch, kernels) => {
    const [x, y] = scratch.vector(scratch.writeVector("offset", offset), 0);
    if (x % 1 || y % 1) throw invalid("offset", "in whole pixels", x % 1 ? x : y);
    return kernels.overlappingPixels(maskOf("a", a), maskOf("b", b), x, y);
  });
}
