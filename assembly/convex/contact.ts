// The record of one contact, and an array of those with an index by which it is sorted.
import { greater } from "../math/scalar";
import { Vec3, vectorAt } from "../math/vector";
import { entryAt } from "../memory/list";
import * as results from "../memory/results";
import { getSlot, slotAddress } from "../memory/slots";

export const CONTACT_BYTES: u32 = results.CONTACT_SLOTS * 8;

/** A view of one contact's record: f64 slots, numbered by the CONTACT constants of memory/results.ts. */
@unmanaged
export class Contact {
  slot(index: i32): f64 {
    return getSlot(changetype<usize>(this), index);
  }

  vectorAt(index: i32): Vec3 {
    return vectorAt(slotAddress(changetype<usize>(this), index));
  }

  get point(): Vec3 {
    return this.vectorAt(results.CONTACT_POINT_A);
  }

  get normal(): Vec3 {
    return this.vectorAt(results.CONTACT_NORMAL);
  }

  get depth(): f64 {
    return this.slot(results.CONTACT_DEPTH);
  }

  get id(): u32 {
    return u32(i32(this.slot(results.CONTACT_ID)));
  }

  /** B's number in a world, or -1. */
  get body(): f64 {
    return this.slot(results.CONTACT_B + results.WHERE_BODY);
  }

  /** The triangle of whichever body is a mesh, or -1. @inline */
  get triangle(): f64 {
    const ofA = this.slot(results.CONTACT_A + results.WHERE_TRIANGLE);
    return greater(ofA, this.slot(results.CONTACT_B + results.WHERE_TRIANGLE));
  }

  /** A bulk copy is a call out of WebAssembly, which costs more than this loop. */
  copyTo(address: usize): void {
    assert(CONTACT_BYTES % 48 === 0);
    for (let at: u32 = 0; at < CONTACT_BYTES; at += 48) {
      v128.store(address + at, v128.load(changetype<usize>(this) + at));
      v128.store(address + at, v128.load(changetype<usize>(this) + at, 16), 16);
      v128.store(address + at, v128.load(changetype<usize>(this) + at, 32), 32);
    }
  }
}

@unmanaged
export class IndexedContacts {
  records: usize;
  /** The index. An entry is a sort `key`, and a contact's number as `first`. */
  entries: usize;

  contact(index: u32): Contact {
    return changetype<Contact>(this.records + index * CONTACT_BYTES);
  }

  /** The contact that an entry stands for. */
  listed(index: u32): Contact {
    return this.contact(entryAt(this.entries, index).first);
  }
}
