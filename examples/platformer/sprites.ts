// Pixel art, a letter a pixel. The same pixels are drawn and collided.
import { PixelMask } from "carom/2d";

const INKS: Record<string, number[]> = {
  ".": [0, 0, 0, 0],
  k: [20, 26, 36, 255],
  w: [243, 236, 220, 255],
  a: [255, 181, 71, 255],
  r: [242, 96, 79, 255],
  t: [53, 196, 176, 255],
  b: [76, 141, 246, 255],
};

export interface Sprite {
  width: number;
  height: number;
  data: Uint8ClampedArray<ArrayBuffer>;
  mask: PixelMask;
}

function sprite(rows: string[], zoom = 1): Sprite {
  const enlarge = <Item>(items: Item[]): Item[] => items.flatMap((item) => Array(zoom).fill(item));
  const data = Uint8ClampedArray.from(enlarge(rows).flatMap((row) => enlarge([...row]).flatMap((ink) => INKS[ink])));
  const image = { width: zoom * rows[0].length, height: zoom * rows.length, data };
  return { ...image, mask: new PixelMask(image) };
}

const rowsOf = (art: string): string[] => art.trim().split(/\s+/);
const mirrored = (rows: string[]): string[] => rows.map((row) => [...row].reverse().join(""));
const symmetric = (rows: string[]): string[] => mirrored(rows).map((right, i) => rows[i] + right);

const hero = rowsOf(`
  ...tttt...
  ..tttttt..
  .tttttttt.
  ..wwwkwk..
  ..wwwkwk..
  ..wwwwww..
  .aaaaaaa..
  aabbbbbwww
  a.bbbbbww.
  ..bbbbb...
  ..bbbbb...
  ..bb.bb...
  ..bb.bb...
  ..www.ww..`);
export const HERO = { right: sprite(hero), left: sprite(mirrored(hero)) };

const bat = rowsOf(`
  r........
  rr....r..
  rrr...rrr
  rrrr..rwr
  .rrrrrrkr
  .r.rrrrrr
  .....rrwr
  .......rr
  .......r.`);
export const BAT = sprite(symmetric(bat), 2);
export const GEM = sprite(symmetric(rowsOf("..ww .wtt wttt tttt .ttt ..tt ...t")));
export const BULLET = sprite(["ww", "ww"]);
