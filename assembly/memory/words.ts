// Arrays of u32, and room for them in a block that the caller has lent.
import { take } from "./scratch";

/** No number. An array is filled with it by bytes of 0xff. */
export const NO_WORD: u32 = 0xffffffff;

@unmanaged
export class Words {
  /** @inline */
  at(index: u32): u32 {
    return load<u32>(changetype<usize>(this) + index * sizeof<u32>());
  }

  /** @inline */
  set(index: u32, value: u32): void {
    store<u32>(changetype<usize>(this) + index * sizeof<u32>(), value);
  }

  /** Sets the first `count` to NO_WORD. */
  clear(count: u32): Words {
    memory.fill(changetype<usize>(this), 0xff, count * sizeof<u32>());
    return this;
  }
}

/** Hands out a block from its start on. */
@unmanaged
export class Room {
  top: usize;

  /** Keeps the block's alignment, up to 8. @noinline */
  bytes(count: usize): usize {
    const address = this.top;
    this.top = address + ((count + 7) & ~7);
    return address;
  }

  words(count: u32): Words {
    return changetype<Words>(this.bytes(count * sizeof<u32>()));
  }
}

export function takeRoom(start: usize): Room {
  const room = take<Room>();
  room.top = start;
  return room;
}
