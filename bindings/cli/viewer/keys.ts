// The keys that work the list. They do so from anywhere on the page, unless the focused control has a use for them.
import { find } from "./dom.js";
import type { List } from "./list.js";

export function bindKeys(list: List): void {
  const filter = find<HTMLInputElement>("#filter");
  const element = find("#list");
  const actions: Record<string, (() => void) | undefined> = {
    ArrowDown: () => list.step(1),
    ArrowUp: () => list.step(-1),
    PageDown: () => list.step(list.rowsInSight),
    PageUp: () => list.step(-list.rowsInSight),
    End: () => list.step(Infinity),
    Home: () => list.step(-Infinity),
    ArrowRight: () => list.setOpen(true),
    ArrowLeft: () => list.setOpen(false),
    Enter: () => list.setOpen(),
    " ": () => list.setOpen(),
    Escape: () => list.clearChoice(),
    "/": () => filter.select(),
  };

  function isForControl(target: Element, key: string): boolean {
    if (target === filter) return key !== "ArrowDown" && key !== "ArrowUp";
    if (key === "Enter" || key === " ") return target !== element && target !== document.body;
    return key !== "/" && target.closest("select, details[open]") !== null;
  }

  document.onkeydown = (event) => {
    const { key, target, altKey, ctrlKey, metaKey, isComposing } = event;
    const action = actions[key];
    if (!action || altKey || ctrlKey || metaKey || isComposing || isForControl(target as Element, key)) return;
    event.preventDefault();
    (key === "/" ? filter : element).focus();
    action();
  };
}
