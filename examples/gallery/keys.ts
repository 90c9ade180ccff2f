import type { Panel } from "./panel.js";

/**
 * The set of `KeyboardEvent.code`s that are held down. `buttons` maps labels to codes, and gives touch screens a
 * button to hold for each. The arrows belong to the demo wherever the focus is; Page Up and Page Down move a slider.
 */
export function heldKeys(panel: Panel, buttons: Record<string, string> = {}): Set<string> {
  const held = new Set<string>();
  addEventListener("keydown", (event) => {
    const pressesControl = event.code === "Space" && (event.target as Element).matches("button, [type=checkbox]");
    if (pressesControl) return;
    held.add(event.code);
    if (/^(Arrow|Space)/.test(event.code)) event.preventDefault();
  });
  addEventListener("keyup", ({ code }) => held.delete(code));
  addEventListener("blur", () => held.clear());
  for (const [label, code] of Object.entries(buttons)) {
    const button = panel.button(label, () => {});
    button.className = "touch";
    button.onpointerdown = () => held.add(code);
    button.onpointerup = button.onpointerleave = () => held.delete(code);
  }
  return held;
}
