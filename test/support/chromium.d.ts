// For scripts/ and bench/, which are type-checked.
export const ISOLATION: Record<string, string>;
export function launchChromium(): Promise<import("playwright-core").Browser>;
