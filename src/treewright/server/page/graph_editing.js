// Edits of enhanced arcs and empty nodes. Except for `bindGraphInput`, these functions run in a queued task.

import { askQuestion, repeatDialog } from "./dialogs.js";
import { createElement, getElement, getTarget, parseNodeId } from "./dom.js";
import { applyEdit } from "./editing.js";
import { listTableRows } from "./word_table.js";

/** @import { Session } from "./session.js" */
/** @import { NodeId } from "./types.js" */

/**
 * Add an enhanced arc, or change or remove the existing one if `label` is given.
 * @param {Session} session
 * @param {NodeId} dependentId
 * @param {NodeId} [headId] If omitted, the user selects it.
 * @param {string} [label]
 */
export async function editEnhancedArc(session, dependentId = session.wordId, headId, label) {
  if (!(await promptToAddGraphs(session))) return;
  const nodes = listTableRows(session.currentView);
  const dependent = nodes.find(({ id }) => id === dependentId);
  const headSelect = getElement("arc-head");
  const labelInput = getElement("arc-label");
  headSelect.replaceChildren(
    ...[{ id: 0, form: "(root)" }, ...nodes]
      .filter((node) => node !== dependent)
      .map(({ id, form }) => createElement("option", { value: String(id) }, `${id} ${form}`)),
  );
  headSelect.value = String(headId ?? dependent.head);
  headSelect.autofocus = headId === undefined;
  labelInput.autofocus = !headSelect.autofocus;
  labelInput.value = label ?? "";
  labelInput.select();
  getElement("arc-title").textContent = `Enhanced arc to ${dependentId} ${dependent.form}`;
  getElement("arc-remove").hidden = label === undefined;
  const keptArcs = String(dependent.deps)
    .split("|")
    .filter((arc) => arc !== `${headId}:${label}`);
  await repeatDialog(getElement("arc-dialog"), (action) => {
    const newArcs = action === "save" ? [`${headSelect.value}:${labelInput.value.trim()}`] : [];
    return applyEdit(session, "deps", dependentId, [...keptArcs, ...newArcs].join("|"), { allowsDone: true });
  });
}

/**
 * Add an empty node next to the selected word, and focus its form.
 * @param {Session} session
 * @param {"add_node_before" | "add_node_after"} action
 */
export async function addEmptyNode(session, action) {
  if (!(await promptToAddGraphs(session))) return;
  const oldIds = session.currentView.emptyNodes.map(({ id }) => id);
  await applyEdit(session, action);
  const newNode = session.currentView.emptyNodes.find(({ id }) => !oldIds.includes(id));
  if (newNode) session.wordTable.focusCell(newNode.id, "form");
}

/**
 * Bind the mouse input on enhanced arcs and empty nodes.
 * @param {Session} session
 */
export function bindGraphInput(session) {
  session.treeView.onEnhancedDrop = (dependentId, headId) =>
    session.enqueueWordCommand(() => editEnhancedArc(session, dependentId, headId));
  getElement("tree-view").addEventListener("click", (event) => {
    const element = getTarget(event).closest(".enhanced");
    if (!element) return;
    const nodeId = parseNodeId(element.getAttribute("data-id"));
    const headId = element.getAttribute("data-head");
    session.enqueueWordCommand(() =>
      headId === null
        ? session.wordTable.focusCell(nodeId, "form")
        : editEnhancedArc(session, nodeId, parseNodeId(headId), element.textContent),
    );
  });
  getElement("words").addEventListener("click", (event) => {
    const nodeId = getTarget(event).closest("button")?.value;
    if (!nodeId) return;
    // The next empty node gets this id and this button, so Enter would remove it too.
    getElement("tree-view").focus({ preventScroll: true });
    session.enqueueWordCommand(() => applyEdit(session, "remove_node", nodeId));
  });
}

/**
 * Return whether the treebank has enhanced graphs, after offering to add them if it has none.
 * @param {Session} session
 */
async function promptToAddGraphs(session) {
  const { treebank } = session;
  if (treebank.hasGraphs) return true;
  const answer = await askQuestion(
    "This treebank has no enhanced graphs",
    "It must have one in every sentence or in none.",
    {
      add: ["Add DEPS to all sentences", "They are derived from the trees, which do not change."],
    },
  );
  if (!answer) return false;
  await session.replaceEntries(
    await session.requestReplacements("add-graphs", treebank.entries),
    session.cursor,
  );
  return true;
}
