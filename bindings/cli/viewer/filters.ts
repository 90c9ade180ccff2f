// The text filter and the check boxes, and the counts of what passes them.
import { formatCount } from "../format.js";
import { append, find } from "./dom.js";
import { STATUS_NAMES } from "./labels.js";
import { isPresent, type Pair, type Report } from "./report.js";

/** A way to divide the pairs, with a check box for each kind. */
interface Facet {
  title: string;
  kindOf(pair: Pair): string;
  kinds: string[];
}

function facetsOf({ pairs }: Report): Facet[] {
  const facets: Facet[] = [];
  if (pairs.some(({ status }) => status)) {
    // A pair that only touches has no status.
    const kinds = Object.values(STATUS_NAMES).concat(pairs.some(({ status }) => !status) ? "Touching" : []);
    facets.push({ title: "Status", kinds, kindOf: ({ status }) => (status ? STATUS_NAMES[status] : "Touching") });
  }
  if (pairs.some(({ between }) => between) && pairs.some(({ between }) => !between)) {
    const kinds = ["Between files", "Within a file"];
    facets.push({ title: "Files", kinds, kindOf: ({ between }) => kinds[between ? 0 : 1] });
  }
  return facets;
}

function showFacet({ title, kinds, kindOf }: Facet, { pairs }: Report, onChange: () => void) {
  const fieldset = append(find("#facets"), "fieldset");
  fieldset.ariaLabel = title;
  const boxes = kinds.map((kind) => {
    const label = append(fieldset, "label");
    // The list starts as what is left to do, unless that is nothing.
    const checked = kind !== STATUS_NAMES.resolved || !pairs.some(isPresent);
    const input = Object.assign(append(label, "input"), { type: "checkbox", value: kind, checked, onchange: onChange });
    label.append(`${kind} `);
    return { input, counter: append(label, "b"), count: 0, checked };
  });
  return { boxes, boxOf: (pair: Pair) => boxes[kinds.indexOf(kindOf(pair))] };
}

/** "54 of 1,340". Resolved pairs are counted apart, so that the total is the summary's. */
function countOf(shown: Pair[], all: Pair[]): string {
  const [present, total] = [shown, all].map((pairs) => pairs.filter(isPresent).length);
  const resolved = shown.length - present;
  return `${formatCount(present)} of ${formatCount(total)}${resolved ? `, and ${formatCount(resolved)} resolved` : ""}`;
}

/** Returns the function that keeps the pairs that pass, in their order, and shows the counts. */
export function showFilters(report: Report, onChange: () => void): (pairs: Pair[]) => Pair[] {
  const input = find<HTMLInputElement>("#filter");
  input.oninput = onChange;
  const facets = facetsOf(report).map((facet) => showFacet(facet, report, onChange));
  const boxes = facets.flatMap(({ boxes }) => boxes);
  let texts: string[] | undefined;

  function hasWord({ relation, a, b }: Pair, word: string): boolean {
    texts ??= report.parts.map(({ name, file, id, type, path }) =>
      [name, report.files[file], id, type, ...path].join(" ").toLowerCase(),
    );
    return relation.includes(word) || texts[a].includes(word) || texts[b].includes(word);
  }

  return (pairs) => {
    const words = input.value.toLowerCase().match(/\S+/g) ?? [];
    for (const box of boxes) Object.assign(box, { count: 0, checked: box.input.checked });
    const shown = pairs.filter((pair) => {
      if (!words.every((word) => hasWord(pair, word))) return false;
      const own = facets.map(({ boxOf }) => boxOf(pair));
      // A box counts what it lists when it is checked: the pairs that pass all other filters.
      for (const box of own) if (own.every((other) => other === box || other.checked)) box.count++;
      return own.every(({ checked }) => checked);
    });
    for (const { counter, count } of boxes) counter.textContent = formatCount(count);
    find("#count").textContent = countOf(shown, pairs);
    return shown;
  };
}
