/** After a stall, as in a hidden tab, a simulation slows down and does not leap. */
const LONGEST_FRAME = 1 / 15;

/** Calls `frame` with the seconds since the last one. The count of frames is kept in `<body data-frames>`. */
export function eachFrame(frame: (seconds: number) => void): void {
  let last: number | undefined;
  let count = 0;
  requestAnimationFrame(function tick(now) {
    frame(Math.min((now - (last ?? now)) / 1000, LONGEST_FRAME));
    last = now;
    document.body.dataset.frames = String(++count);
    requestAnimationFrame(tick);
  });
}

/** Turns frames of any length into whole steps of one length. */
export function fixedSteps(stepSeconds: number, step: () => void): (seconds: number) => void {
  let owed = 0;
  return (seconds) => {
    for (owed += seconds; owed >= stepSeconds; owed -= stepSeconds) step();
  };
}
