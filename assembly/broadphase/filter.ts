// A collision filter: which pairs of bodies may be tested. Every field is a set of bits that only ever allows more, so
// the union of many filters passes whenever one of them does. That lets a search reject many bodies at once.
import { FILTER_BYTES } from "../memory/records";

/** A role. A pair is tested only if one of its bodies is not fixed. */
export const NOT_FIXED: u32 = 1;
/** A role. A pair is tested only if one of its bodies is active. Only a prediction has others: those that stay. */
export const ACTIVE: u32 = 2;
export const BOTH_ROLES: u32 = NOT_FIXED | ACTIVE;
/** No pair needs this role. In a union, it tells whether any body is fixed. */
export const FIXED: u32 = 4;

@unmanaged
export class Filter {
  /** Any of the three bits above. */
  roles: u32;
  group: u32;
  mask: u32;

  /** @inline */
  get bits(): v128 {
    return v128.load(changetype<usize>(this));
  }

  /** @inline */
  set bits(value: v128) {
    v128.store(changetype<usize>(this), value);
  }

  /** @inline */
  passes(other: Filter): bool {
    const hasRoles = ((this.roles | other.roles) & BOTH_ROLES) === BOTH_ROLES;
    return hasRoles && (this.group & other.mask) !== 0 && (other.group & this.mask) !== 0;
  }
}

/** @inline */
export function filterAt(filters: usize, index: u32): Filter {
  return changetype<Filter>(filters + index * FILTER_BYTES);
}
