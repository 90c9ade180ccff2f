import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProgram } from "./chromium.js";

const executable = process.env.CAROM_FIREFOX ?? findProgram("firefox-esr", "firefox");

export const hasNoFirefox = !executable || Boolean(process.env.CI);

/** Opens a page of a local server in a new profile, and returns what closes the browser. */
export function openInFirefox(url) {
  const { hostname, port } = new URL(url);
  // Firefox's own requests go to that server too, as their proxy, and end there.
  const settings = {
    "network.proxy.type": 1,
    "network.proxy.http": hostname,
    "network.proxy.http_port": Number(port),
    "network.proxy.ssl": hostname,
    "network.proxy.ssl_port": Number(port),
    "network.proxy.allow_bypass": false,
    "network.proxy.failover_direct": false,
    "network.dns.disabled": true,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "datareporting.policy.dataSubmissionEnabled": false,
  };
  const profile = mkdtempSync(join(tmpdir(), "carom-firefox-"));
  const lines = Object.entries(settings).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
  writeFileSync(join(profile, "user.js"), lines.join(""));
  const browser = spawn(executable, ["--headless", "--no-remote", "--profile", profile, url], { stdio: "ignore" });
  const exit = once(browser, "exit");
  return async () => {
    browser.kill();
    await exit;
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  };
}
