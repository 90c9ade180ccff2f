// A virtual list: its rows have one height, and only those in sight are in the document, so there may be millions.
import { find } from "./dom.js";

const ROW_HEIGHT = 46;
/** Rows drawn beyond each edge, which a quick scroll shows before the next are drawn. */
const SPARE_ROWS = 8;
/** Browsers limit an element's height, Firefox to 17 million pixels. A longer list moves faster than it is scrolled. */
const MAX_HEIGHT = 8e6;

export class Scroller {
  readonly #port = find("#list");
  readonly #heads = find("#heads");
  readonly #rows = find("#rows");
  readonly #drawRow: (parent: HTMLElement, index: number) => void;
  #count = 0;
  /** The rows in the document. */
  #drawn = { start: 0, end: 0 };

  constructor(drawRow: (parent: HTMLElement, index: number) => void) {
    this.#drawRow = drawRow;
    this.#port.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.#port.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(this.#port);
  }

  /** Of what is in sight below the heads. */
  get #height(): number {
    return this.#port.clientHeight - this.#heads.offsetHeight;
  }

  /** The pixels that the rows move for each pixel scrolled. */
  get #speed(): number {
    return Math.max(1, (this.#count * ROW_HEIGHT - this.#height) / (MAX_HEIGHT - this.#height));
  }

  get rowsInSight(): number {
    return Math.max(1, Math.floor(this.#height / ROW_HEIGHT));
  }

  /** Draws the rows anew. They are scrolled as little as brings the row `index` into sight. */
  show(count: number, index?: number): void {
    this.#count = count;
    find("#extent").style.height = `${Math.min(count * ROW_HEIGHT, MAX_HEIGHT)}px`;
    if (index !== undefined) {
      const least = Math.ceil(((index + 1) * ROW_HEIGHT - this.#height) / this.#speed);
      const most = Math.floor((index * ROW_HEIGHT) / this.#speed);
      this.#port.scrollTop = Math.min(Math.max(this.#port.scrollTop, least), most);
    }
    this.#draw(true);
  }

  #draw(hasChanged = false): void {
    const { scrollTop } = this.#port;
    const top = scrollTop * this.#speed;
    const start = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.#count, Math.ceil((top + this.#height) / ROW_HEIGHT) + SPARE_ROWS);
    this.#rows.style.top = `${Math.round(start * ROW_HEIGHT - top + scrollTop)}px`;
    if (!hasChanged && start === this.#drawn.start && end === this.#drawn.end) return;
    this.#drawn = { start, end };
    this.#rows.replaceChildren();
    for (let index = start; index < end; index++) this.#drawRow(this.#rows, index);
  }
}
