// The selections, sections and wireframes of every-query.js.

/** `numbers` are within ±1. */
export function queriesOnRegions(carom, numbers, targets) {
  const viewProjection = [1, 0, 0, 0, 0, 1.5, 0, 0, 0.1, 0, 1, 1, 0, 0, 0.5, 1];
  const regions = [
    { planes: numbers.slice(0, 12).map((value, i) => (i % 4 === 3 ? 0.3 : value)) },
    { viewProjection, zeroToOne: true },
    { viewProjection, polygon: numbers.slice(20, 40) },
    new carom.CylinderShape({ radius: 0.9, halfHeight: 0.6 }).at({ quaternion: numbers.slice(40, 44) }),
  ];
  const modes = ["touching", "inside", "bounds"];
  return {
    select: () =>
      targets.map((target) => regions.map((region) => modes.map((mode) => carom.select(target, region, { mode })))),
    section: () => targets.map((target, i) => carom.section(target, [...numbers.slice(i, i + 3), 0.01])),
    debugLines: () => targets.map((target) => [carom.debugLines(target), carom.debugLines(target, { depth: 2 })]),
  };
}
