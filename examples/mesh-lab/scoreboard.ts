// The race's latest times, as bars over the stage.
import { PALETTE } from "../gallery/stage.js";
import type { Heat } from "./race.js";

const TITLES = { build: "triangles built", rays: "rays cast", pairs: "crossing pairs" };
const COLORS = [PALETTE.stone, PALETTE.teal, PALETTE.amber].map((color) => `#${color.toString(16)}`);

function element(style: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement("div");
  made.style.cssText = style;
  made.append(...children);
  return made;
}

export class Scoreboard {
  private readonly board = element(
    "position:absolute;inset:auto 8px 8px;display:flex;gap:8px;font-size:clamp(9px,1.1vw,13px);pointer-events:none",
  );
  private readonly cards = new Map<Heat["job"], HTMLElement>();

  constructor() {
    document.querySelector("#stage")?.append(this.board);
  }

  show({ job, count, milliseconds }: Heat, threads: number): void {
    const names = ["Pure JS", "Wasm", `${threads} ${threads === 1 ? "worker" : "threads"}`];
    const rows = milliseconds.flatMap((time, runner) => [
      element("display:flex;justify-content:space-between", element("", names[runner]), `${time.toFixed(1)} ms`),
      element(
        `height:5px;margin-bottom:3px;border-radius:3px;background:${COLORS[runner]};width:${(100 * time) / Math.max(...milliseconds)}%`,
      ),
    ]);
    const card =
      this.cards.get(job) ??
      this.board.appendChild(element("flex:1;padding:0.7em 1em;border-radius:10px;background:#141a24d8"));
    card.dataset.heat = job;
    card.replaceChildren(element("font-weight:600", `${count.toLocaleString("en-US")} ${TITLES[job]}`), ...rows);
    this.cards.set(job, card);
  }

  clear(): void {
    this.board.replaceChildren();
    this.cards.clear();
  }
}
