import type { Score } from "./row.js";

export const formatCount = (count: number): string => count.toLocaleString("en-US");

function formatFigure(value: number): string {
  const digits = value >= 100 ? 0 : value >= 10 ? 1 : 2;
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** The first score is carom's. */
export function printScores(scores: Score[], unit: string): void {
  scores.forEach(({ name, value }, i) => {
    const ratio = i === 0 ? "" : `${formatFigure(value / scores[0].value).padStart(9)}x`;
    console.log(`  ${name.padEnd(16)}${formatFigure(value).padStart(8)} ${unit.padEnd(6)}${ratio}`.trimEnd());
  });
}
