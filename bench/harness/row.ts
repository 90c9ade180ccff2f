import type { Library } from "../libraries/library.js";

/** One library's figure in a row. Less is always better. */
export interface Score {
  name: string;
  value: number;
}

export interface Context {
  /** carom comes first. */
  libraries: Library[];
  /** Prints a line under the row's name. */
  note(text: string): void;
}

export interface Row {
  name: string;
  unit: string;
  /** Checks that the answers agree, and only then measures. Throws a Disagreement if they do not. */
  run(context: Context): Score[] | Promise<Score[]>;
}

export class Disagreement extends Error {}
