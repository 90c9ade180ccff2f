/** Which piece of a target an answer is about. */
export interface Where {
  /** The caller's number of a mesh's triangle. */
  triangle: number;
  /** -1 for a mesh. */
  part: number;
  /** -1 for a single body. */
  body: number;
}

/** @internal */
export function onTriangle(triangle: number): Where {
  return { triangle, part: -1, body: -1 };
}
