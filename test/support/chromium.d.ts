// For scripts/, which is type-checked.
export function launchChromium(): Promise<import("playwright-core").Browser>;
