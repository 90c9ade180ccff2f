// Whether two features that touch, to rounding, go on to pass through each other. No gap can tell, but the side can.
import { unitScale } from "../math/scalar";
import { rewind, scratchMark, take } from "../memory/scratch";
import { orient3d } from "../predicates/orientation";
import { Cubic } from "./cubic";
import { Features } from "./features";
import { takeImpactSearch } from "./solver";

/** The exact sign of the features' cubic, at the start or at the end of the step. */
function sideAt(features: Features, isEnd: bool): i32 {
  const a = isEnd ? features.a.end() : features.a.start();
  const b = isEnd ? features.b.end() : features.b.start();
  const c = isEnd ? features.c.end() : features.c.start();
  const d = isEnd ? features.d.end() : features.d.start();
  return features.edgeEdge ? orient3d(a, b, c, d) : orient3d(b, c, d, a);
}

/** They do if the cubic changes its sign, and they touch after it last had the first one for sure. */
export function passThrough(features: Features): bool {
  const mark = scratchMark();
  const cubic = take<Cubic>();
  cubic.loadFeatures(features.edgeEdge, features.a, features.b, features.c, features.d, unitScale(features.size()), 0);
  const search = takeImpactSearch(0, 0);
  let side = sideAt(features, false);
  let changes = false;
  // A cubic is monotone between its turning points.
  for (let turn = 0; turn < 2 && !changes; turn++) {
    const time = cubic.turningTime(turn);
    const sign = time > 0 && time < 1 ? cubic.signAt(time) : 0;
    changes = sign * side < 0;
    if (sign === 0 || changes) continue;
    side = sign;
    search.start = time;
  }
  const passes = (changes || sideAt(features, true) * side < 0) && features.impact(search) <= 1;
  rewind(mark);
  return passes;
}
