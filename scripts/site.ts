// `npm run site`: builds the manual, the API reference and the demos into one static folder, and checks its links.
import { program } from "commander";
import { Application, IndexEvent } from "typedoc";
import { buildGallery, serveGallery } from "./build-gallery.js";
import { deadLinks } from "./site/dead-links.js";
import { addPages, indexPages } from "./site/pages.js";
import { DEMO_FOLDER, SiteRouter, SiteTheme } from "./site/theme.js";

const FOLDER = "build/site";

const { serve } = program
  .name("npm run site --")
  .option("--serve", "then serve it, on this machine only")
  .parse()
  .opts<{ serve?: true }>();

const app = await Application.bootstrapWithPlugins({ theme: "site", router: "site" });
app.renderer.defineTheme("site", SiteTheme);
app.renderer.defineRouter("site", SiteRouter);
app.renderer.on(IndexEvent.PREPARE_INDEX, indexPages);
const project = await app.convert();
if (!project) process.exit(1);
addPages(app.converter, project);
app.validate(project);
await app.generateDocs(project, FOLDER);
await buildGallery(`${FOLDER}/${DEMO_FOLDER}`, "../index.html");

for (const link of deadLinks(FOLDER)) app.logger.error(`Dead link in ${link}`);
if (app.logger.hasErrors() || app.logger.hasWarnings()) process.exit(1);
if (serve) console.log(`The site is at ${(await serveGallery(FOLDER, 8000)).address}`);
else console.log(`The site is in ${FOLDER}`);
