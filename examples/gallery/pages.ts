// The HTML of the gallery, written at build time. Every address is relative, so the folder works from any path.
import type { Demo } from "./demos.js";

const page = (title: string, kind: string, body: string): string => `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="style.css">
</head>
<body class="${kind}">
${body}
</body>
</html>
`;

/** Says why a demo did not start. It is in the page itself, since the demo's script may be what failed. */
const ON_FAILURE = `addEventListener("error", ({ error }) => {
  if (document.body.dataset.frames) return;
  const reason = error?.message ?? "Its script did not load. It needs a web server.";
  Object.assign(document.querySelector("#failure"), { hidden: false, textContent: "This demo cannot start. " + reason });
}, true);`;

export const demoPage = ({ name, title }: Demo): string =>
  page(
    `${title} · carom`,
    "demo",
    `<main id="stage"><p id="failure" role="alert" hidden></p></main>
<aside id="panel"><a href="index.html">← Demos</a><h1>${title}</h1></aside>
<script>${ON_FAILURE}</script>
<script type="module" src="${name}/main.js"></script>`,
  );

export function indexPage(demos: Demo[], hasPicture: (name: string) => boolean, manual?: string): string {
  const cards = demos.map(({ name, title, summary }) => {
    const picture = hasPicture(name) ? `<img src="pictures/${name}.webp" alt="" width="560" height="350">` : "";
    return `<a class="card" href="${name}.html">${picture}<h2>${title}</h2><p>${summary}</p></a>`;
  });
  const link = manual ? ` <a href="${manual}">Read the manual</a>` : "";
  return page(
    "carom",
    "index",
    `<header><h1>carom</h1><p>Exact and continuous collision detection for browsers and Node.${link}</p></header>
<nav>${cards.join("\n")}</nav>
<footer>The dragon comes from the Stanford 3D Scanning Repository, by the Stanford Computer Graphics Laboratory.</footer>`,
  );
}
