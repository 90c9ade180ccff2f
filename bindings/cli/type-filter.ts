// `--skip-type` and `--only-type`: which parts are tested.
import { type AnyModel, requireWebIfc } from "./read.js";

export interface TypeFlags {
  skipType?: string[];
  onlyType?: string[];
}

/** Whether a part of this type is tested, in the file with this index. */
export type TypeFilter = (type: string | null | undefined, model: number) => boolean;

type SubtypeTest = (type: string, supertype: string) => boolean;

/**
 * IFC's class hierarchy, from web-ifc. IFC4 and later decide for the classes that they have, so that a flag means the
 * same for all files: in IFC2X3 alone, a bolt is an IfcFastener, as a weld is.
 */
async function loadIfcHierarchy(): Promise<SubtypeTest> {
  const ifc = await requireWebIfc();
  const codeOf = (type: string): number => (ifc as unknown as Record<string, number>)[type.toUpperCase()];
  const [oldest, ...newer] = Object.values<Record<number, number[] | undefined>>(ifc.InheritanceDef);
  return (type, supertype) => {
    const schemas = newer.filter((subtypes) => subtypes[ifc.IFCPRODUCT]?.includes(codeOf(type)));
    return (schemas.length > 0 ? schemas : [oldest]).some((subtypes) =>
      subtypes[codeOf(supertype)]?.includes(codeOf(type)),
    );
  };
}

/**
 * A flag matches a type in any case, and its subtypes. `--only-type` keeps all of a file that has no types, which would
 * otherwise be given in vain. It throws if it matches no part, since "no clashes" would then mislead.
 */
export async function typeFilterOf(
  files: (AnyModel & { shortName: string })[],
  { skipType = [], onlyType = [] }: TypeFlags,
  warnings: string[],
): Promise<TypeFilter> {
  if (skipType.length + onlyType.length === 0) return () => true;
  const present = [...new Set(files.flatMap(({ parts }) => parts.flatMap(({ type }) => type || [])))].sort();
  const isSubtype = files.some(({ format }) => format === "IFC") ? await loadIfcHierarchy() : () => false;
  const isA = (type: string, flag: string): boolean =>
    type.toLowerCase() === flag.toLowerCase() || isSubtype(type, flag);

  const unmatched = (flags: string[]): string[] => flags.filter((flag) => !present.some((type) => isA(type, flag)));
  const types = present.length > 0 ? `The types are ${present.join(", ")}` : "No part has a type";
  const complaint = (flag: string, names: string[]): string => `${flag} ${names.join(", ")} matches no part. ${types}`;
  const [notSkipped, notFound] = [unmatched(skipType), unmatched(onlyType)];
  if (notFound.length > 0 && notFound.length === onlyType.length) throw new Error(complaint("--only-type", notFound));
  if (notFound.length > 0) warnings.push(complaint("--only-type", notFound));
  if (notSkipped.length > 0) warnings.push(complaint("--skip-type", notSkipped));

  const keepsUntyped = files.map(({ shortName, parts }) => {
    if (onlyType.length === 0) return true;
    if (parts.some(({ type }) => type)) return false;
    warnings.push(`${shortName} has no types, so --only-type keeps all its parts`);
    return true;
  });
  const verdicts = new Map<string, boolean>();
  return (type, model) => {
    if (!type) return keepsUntyped[model];
    if (!verdicts.has(type)) {
      const matches = (flags: string[]): boolean => flags.some((flag) => isA(type, flag));
      verdicts.set(type, !matches(skipType) && (onlyType.length === 0 || matches(onlyType)));
    }
    return verdicts.get(type) as boolean;
  };
}
