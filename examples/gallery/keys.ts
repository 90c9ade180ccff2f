import type { Panel } from "./panel.js";

/**
 * The set of `KeyboardEvent.code`s that are held down. `buttons` maps labels to codes, and gives touch screens a
 * button to hold for each.
 */
export function heldKeys(panel: Panel, buttons: Record<string, string> = {}): Set<string> {
  const held = new Set<string>();
  addEventListener("keydown", (event) => {
    held.add(event.code);
    if (event.target === document.body && /^(Arrow|Space)/.test(event.code)) event.preventDefault();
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
