// A uniform hashed grid, filled for each search.
import { searchBuckets } from "./buckets";
import { takeCells } from "./cells";
import { Search } from "./search";

/** In usual boxes. Narrower cells have fewer pairs to test, but more of them share each box. */
const CELL_WIDTH: f64 = 3;

/** If it `mayGiveUp`, it returns false where a tree would be quicker. */
export function searchGrid<Box>(search: Search, mayGiveUp: bool): bool {
  return searchBuckets<Box>(search, takeCells<Box>(search, CELL_WIDTH), 0, mayGiveUp);
}
