// The panel beside each demo. All text goes in as text, never as HTML.
const REFRESH_MS = 250;

function add<Tag extends keyof HTMLElementTagNameMap>(parent: Element, tag: Tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

export class Panel {
  /** Append to it whatever else a demo needs. */
  readonly controls: HTMLElement;
  private readonly figures: HTMLElement;
  private readonly values = new Map<string, HTMLElement>();
  private readonly timings = new Map<string, { total: number; count: number; shownAt: number }>();

  constructor(whatToTry: string) {
    const root = document.querySelector("#panel") as HTMLElement;
    add(root, "p", whatToTry);
    this.controls = add(root, "section");
    this.figures = add(root, "dl");
  }

  button(label: string, onClick: () => void): HTMLButtonElement {
    const button = add(this.controls, "button", label);
    button.onclick = onClick;
    return releasingFocus(button);
  }

  toggle(label: string, isOn: boolean, onChange: (isOn: boolean) => void = () => {}): HTMLInputElement {
    const input = add(add(this.controls, "label", label), "input");
    Object.assign(input, { type: "checkbox", role: "switch", checked: isOn });
    input.onchange = () => onChange(input.checked);
    return releasingFocus(input);
  }

  slider(label: string, range: { min: number; max: number; step: number; value: number }): HTMLInputElement {
    return Object.assign(add(add(this.controls, "label", label), "input"), { type: "range" }, range);
  }

  choice<Option extends string>(label: string, options: readonly Option[], onChange: (option: Option) => void) {
    const select = add(add(this.controls, "label", label), "select");
    select.ariaLabel = label;
    for (const option of options) add(select, "option", option);
    select.onchange = () => onChange(options[select.selectedIndex]);
    return select;
  }

  /** Sets a figure, whose row is made on first use. */
  show(label: string, value: string | number): void {
    let cell = this.values.get(label);
    if (!cell) {
      add(this.figures, "dt", label);
      cell = add(this.figures, "dd");
      cell.dataset.figure = label;
      this.values.set(label, cell);
    }
    const text = typeof value === "number" ? value.toLocaleString("en-US") : value;
    if (cell.textContent !== text) cell.textContent = text;
  }

  clearFigures(): void {
    this.figures.replaceChildren();
    this.values.clear();
    this.timings.clear();
  }

  /** Shows the mean of the latest times, a few times a second so that it can be read. */
  timing(label: string, milliseconds: number): void {
    const timing = this.timings.get(label) ?? { total: 0, count: 0, shownAt: -Infinity };
    this.timings.set(label, timing);
    timing.total += milliseconds;
    timing.count++;
    if (performance.now() - timing.shownAt < REFRESH_MS) return;
    this.show(label, `${(timing.total / timing.count).toFixed(2)} ms`);
    this.timings.set(label, { total: 0, count: 0, shownAt: performance.now() });
  }

  time<Result>(label: string, job: () => Result): Result {
    const start = performance.now();
    const result = job();
    this.timing(label, performance.now() - start);
    return result;
  }
}

/** After a click with the pointer, the space bar should go to the demo and not press the control again. */
function releasingFocus<Control extends HTMLElement>(control: Control): Control {
  control.addEventListener("click", ({ detail }) => detail > 0 && control.blur());
  return control;
}
