// In pixels, with y running down. # is rock, B a brick that bullets break, = a one-way platform, * a gem, v a bat.
const MAP = [
  "########################",
  "#......................#",
  "#..................B...#",
  "#.*........*.......B.*.#",
  "####......===....#######",
  "###...===.....v......###",
  "#......................#",
  "#..===.........*.......#",
  "#......v......===......#",
  "#..===.................#",
  "#........#####.....===.#",
  "#.*...===.###..........#",
  "####...............===.#",
  "###....===......v......#",
  "#............*.........#",
  "#......===..###...######",
  "#...........###....BB..#",
  "#..........####....BB.*#",
  "########################",
  "########################",
];

export const TILE = 16;
export const COLUMNS = MAP[0].length;
export const ROWS = MAP.length;
export const [EMPTY, ROCK, BRICK] = [0, 1, 2];
export const TILES = [...MAP.join("")].map((mark) => ({ "#": ROCK, B: BRICK })[mark] ?? EMPTY);
export const START: [number, number] = [2.5 * TILE, 17 * TILE];

/** Each run of a mark: the left, top and width of its tiles. */
export const runsOf = (pattern: RegExp): { x: number; y: number; width: number }[] =>
  MAP.flatMap((line, row) =>
    [...line.matchAll(pattern)].map((run) => ({ x: run.index * TILE, y: row * TILE, width: run[0].length * TILE })),
  );

export const PLATFORMS = runsOf(/=+/g);

/** A one-way platform that goes from its place by `travel` and back, in `period` seconds. */
export const FERRY = { x: 14 * TILE, y: 10 * TILE, width: 2 * TILE, travel: [3 * TILE, 2 * TILE], period: 4 };
