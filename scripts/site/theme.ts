// Where the site's pages go, and its navigation. The rest is TypeDoc's default theme.
import {
  DefaultTheme,
  DocumentReflection,
  KindRouter,
  type NavigationElement,
  type PageDefinition,
  type ProjectReflection,
  type Reflection,
  ReflectionKind,
  type RouterTarget,
  Slugger,
} from "typedoc";
import { readContents } from "./contents.js";

export const DEMO_FOLDER = "demos";

const baseNameOf = (path: string): string => path.replace(/\.md$/, "");

/** A page has the path that it has in the repository, and its sections are anchors in it. */
export class SiteRouter extends KindRouter {
  protected override getIdealBaseName(target: Reflection): string {
    return target.isDocument() ? baseNameOf(target.frontmatter.path as string) : super.getIdealBaseName(target);
  }

  protected override buildChildPages(target: RouterTarget, pages: PageDefinition[]): void {
    if (target.parent instanceof DocumentReflection) return;
    super.buildChildPages(target, pages);
    if (!(target instanceof DocumentReflection)) return;
    // A slugger numbers the headings that repeat, so it must see the title too.
    const slugger = new Slugger(this.sluggerConfiguration);
    slugger.slug(target.name);
    for (const section of target.children ?? []) {
      const anchor = slugger.slug(section.name);
      this.anchors.set(section, anchor);
      this.fullUrls.set(section, `${this.getFullUrl(target)}#${anchor}`);
    }
  }
}

export class SiteTheme extends DefaultTheme {
  override buildNavigation(project: ProjectReflection): NavigationElement[] {
    const [start, ...groups] = readContents().map(({ title, pages }) => ({
      text: title,
      children: pages.map(({ title, path }) => ({ text: title.replaceAll("`", ""), path: `${baseNameOf(path)}.html` })),
    }));
    const modules = super.buildNavigation(project).filter(({ kind }) => kind === ReflectionKind.Module);
    // A group starts closed, so the first pages stand outside one.
    return [
      ...start.children,
      { text: "Live demos", path: `${DEMO_FOLDER}/index.html` },
      ...groups,
      { text: "API reference", children: modules },
    ];
  }
}
