// Links the names in a page, such as `raycast` and `World.detect`, to the API reference.
import { type CommentDisplayPart, type ProjectReflection, ReflectionKind } from "typedoc";

/** A name that several entry points export is taken from the one in the page's title, or else from the first. */
export function linkToApi(
  parts: CommentDisplayPart[],
  project: ProjectReflection,
  title: string,
): CommentDisplayPart[] {
  const modules = project.getChildrenByKind(ReflectionKind.Module);
  const searched = [...modules.filter(({ name }) => title.endsWith(name)), ...modules];
  // `distance` may mean the function or a result's field, so it gets no link.
  const fields = new Set(project.getReflectionsByKind(ReflectionKind.Property).map(({ name }) => name));
  let isInLink = false;
  return parts.map((part) => {
    if (part.kind === "text" && /[[\]]/.test(part.text)) isInLink = /\[[^\]]*$/.test(part.text);
    const name = part.kind === "code" && part.text.match(/^`([\w.]+)`$/)?.[1];
    if (!name || isInLink || fields.has(name)) return part;
    const target = searched.map((module) => module.getChildByName(name)).find(Boolean);
    return target ? { kind: "inline-tag", tag: "@linkcode", text: name, target } : part;
  });
}
