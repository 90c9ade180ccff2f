// Arrays of f64 at a bare address. A slot is an index into one. The bindings read results by the slots in results.ts.

export function slotAddress(record: usize, slot: i32): usize {
  return record + usize(slot) * sizeof<f64>();
}

export function setSlot(record: usize, slot: i32, value: f64): void {
  store<f64>(slotAddress(record, slot), value);
}

export function getSlot(record: usize, slot: i32): f64 {
  return load<f64>(slotAddress(record, slot));
}

/** Does nothing if the address is 0. */
export function fillWithNaN(address: usize, count: u32): void {
  for (let i: u32 = 0; address && i < count; i++) store<f64>(address + i * sizeof<f64>(), NaN);
}
