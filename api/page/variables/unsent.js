// What steps that the server has not yet confirmed will do, so that work goes on meanwhile.

const UNNAMED = "your last change";

function inForce(steps) {
  const last = new Map(steps.map((step) => [step.target, step.kind]));
  return steps.filter((step) => !step.target && last.get(step.key) !== "undo");
}

/** By row, the fields of the table that the steps change. */
export function changesOf(steps) {
  const changes = new Map();
  for (const step of inForce(steps)) {
    const status = step.kind === "skip" ? "skipped" : "predicted";
    for (const row of step.rows ?? []) changes.set(row, { ...changes.get(row), status, step });
    for (const [name, rows] of Object.entries(step.labels ?? {})) {
      const change = { class: name, status: "answered", author: null, step };
      for (const row of rows) changes.set(row, change);
    }
  }
  return changes;
}

/** What a class is called once the steps are taken. */
export const nameAfter = (steps, name) =>
  inForce(steps).reduce((now, step) => (step.old === now && step.new) || now, name);

export function classesAfter(steps, classes) {
  const names = new Set(classes);
  for (const step of inForce(steps)) {
    names.delete(step.old);
    for (const name of [step.new, ...Object.keys(step.labels ?? {})]) name && names.add(name);
  }
  return [...names].sort(Intl.Collator().compare);
}

/** The steps that Undo and Redo would take next. */
export function nextReversals(steps, { undoable, redoable }) {
  let stacks = { undo: undoable, redo: redoable };
  const without = (stack, key) => stack.filter((each) => each.key !== key);
  for (const { kind, key, target } of steps) {
    if (!target) {
      stacks = { undo: [...without(stacks.undo, key), { key, name: UNNAMED }], redo: [] };
      continue;
    }
    const other = kind === "undo" ? "redo" : "undo";
    const moved = stacks[kind].filter((each) => each.key === target);
    stacks = { [kind]: without(stacks[kind], target), [other]: [...stacks[other], ...moved] };
  }
  return { undo: stacks.undo.at(-1), redo: stacks.redo.at(-1) };
}
