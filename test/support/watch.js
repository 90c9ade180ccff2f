/** A copy of a module whose functions and classes tell `report` their name, and what they returned. */
export function watched(module, report) {
  const watch = (name, target) => {
    const reported = (result) => {
      report(name, result);
      return result;
    };
    return new Proxy(target, {
      apply: (_, self, args) => reported(target.apply(self, args)),
      construct: (_, args) => reported(new target(...args)),
      get: (_, key) =>
        Object.hasOwn(target, key) && typeof target[key] === "function"
          ? watch(`${name}.${key}`, target[key])
          : target[key],
    });
  };
  return Object.fromEntries(Object.entries(module).map(([name, value]) => [name, watch(name, value)]));
}
