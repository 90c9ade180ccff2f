// Numbers, points and poses for one episode, all in its frame: a unit of length, and a way of choosing numbers.
import { randomIntegerMap, randomRotation } from "../support/poses.js";
import { repeat } from "../support/vectors.js";

const UNITS = [1, 1, 1, 1, 1e-3, 1e6, 2 ** -88, 2 ** 86];
const EXTREME_UNITS = [
  2 ** -1070,
  2 ** -1020,
  2 ** -540,
  2 ** -300,
  2 ** -148,
  2 ** -126,
  2 ** 127,
  2 ** 160,
  2 ** 195,
];

export function valuesFor(episode, dimensions) {
  const { random } = episode;
  const style = random.pick(["smooth", "smooth", "lattice", "lattice", "nudged", "uneven", "mixed", "extreme"]);
  const unit = random.pick(style === "extreme" ? EXTREME_UNITS : UNITS);
  const far = episode.chance(0.15) ? unit * random.pick([1000, 500000.123, 2 ** 30]) : 0;
  const isWhole = style === "lattice" || style === "nudged" || (style !== "smooth" && episode.chance(0.5));
  const spread = random.pick([10, 40, 90, 1100]);

  function number(reach = 2) {
    const plain = isWhole ? random.integer(-2 * reach, 2 * reach) / 2 : random.between(-reach, reach);
    if (style === "nudged" && episode.chance(0.3)) return plain + random.pick([1, -1]) * 2 ** -random.integer(20, 54);
    return style === "uneven" && episode.chance(0.3) ? plain * 2 ** random.integer(-spread, 10) : plain;
  }
  /** In the mixed style, specks meet giants, and long paths short ones. */
  let zoom = 1;
  function rezoom() {
    if (style === "mixed") zoom = random.pick([1, 1, 2 ** random.integer(-24, 24), 2 ** random.integer(-70, 70)]);
  }
  const size = () => Math.abs(number(1.5)) * unit * zoom;
  const offset = (reach) => repeat(dimensions, () => number(reach) * unit * zoom);
  const point = (reach) => offset(reach).map((value) => value + far);
  function direction(length = dimensions) {
    const way = repeat(length, () => number());
    return way.some((value) => value !== 0) ? way : direction(length);
  }

  /** Position and turn alone. */
  function rigid() {
    rezoom();
    const turn = dimensions === 3 ? { quaternion: direction(4) } : { angle: number(4) * (isWhole ? Math.PI : 1) };
    return { position: point(), ...(episode.chance(0.7) && turn) };
  }
  function matrix(linear = isWhole ? undefined : randomRotation(random)) {
    return [...(linear ?? [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]).slice(0, 12), ...point(), 1];
  }
  function pose(isRound) {
    if (episode.chance(0.6)) return rigid();
    if (dimensions === 3 && episode.chance(0.5)) return matrix(isRound ? undefined : randomIntegerMap(random));
    const stretch = style === "uneven" ? 2 ** random.integer(-190, 150) : 1;
    const factor = () => (number() || 1) * stretch;
    return { ...rigid(), scale: isRound ? factor() : repeat(dimensions, factor) };
  }

  return {
    ...{ unit, far, rezoom, number, size, offset, point, direction, rigid, matrix, pose },
    /** Whether sizes are alike and within the stated range, so that lengths are right to `slack`. */
    isTame: !["uneven", "mixed", "extreme"].includes(style),
    slack: 1e-9 * unit + 1e-13 * far,
    /** The numbers as one of the kinds of array that callers have. */
    packed: (numbers) => (episode.chance(0.5) ? numbers : Float64Array.from(numbers)),
    filter: () =>
      episode.chance(0.8) ? {} : { mask: random.integer(0, 3), exclude: episode.maybe([random.integer(0, 3)]) },
  };
}
