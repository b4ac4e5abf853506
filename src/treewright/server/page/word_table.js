// The editable table of the open sentence's words and empty nodes.

import { createElement, getElement, getTarget, hideNotice, parseNodeId } from "./dom.js";

/** @import { ColumnName, NodeId, SentenceView, TableRow } from "./types.js" */

/** @type {ColumnName[]} */
export const PARSED_COLUMNS = ["head", "deprel", "upos", "lemma", "xpos", "feats"];
/** @type {ColumnName[]} */
const EDITABLE_COLUMNS = [...PARSED_COLUMNS, "deps", "misc"];

/**
 * Return the words and the empty nodes in sentence order.
 * @param {SentenceView} view
 * @returns {TableRow[]}
 */
export function listTableRows({ words, emptyNodes }) {
  const rows = [...words.map((word, index) => ({ ...word, id: index + 1 })), ...emptyNodes];
  return rows.sort((left, right) => parseInt(String(left.id)) - parseInt(String(right.id)));
}

export class WordTable {
  #body = getElement("words");
  #onCommit;

  /**
   * @param {object} callbacks
   * @param {(nodeId: NodeId) => void} callbacks.onSelect
   * @param {(nodeId: NodeId, column: string, value: string, onReject: (error: Error) => void) => void}
   *   callbacks.onCommit
   */
  constructor({ onSelect, onCommit }) {
    this.#onCommit = onCommit;
    for (const eventType of ["focusin", "click"]) {
      this.#body.addEventListener(eventType, (event) => onSelect(getNodeId(getTarget(event))));
    }
    // Leaving a cell commits it only if its value changed. Enter always commits it, which pins the value.
    this.#body.addEventListener("focusout", (event) => {
      const input = event.target;
      if (input instanceof HTMLInputElement && isDirty(input) && input.validity.valid)
        this.#commitCell(input);
    });
    // Not "keydown": the browser inserts the selected datalist suggestion after that event.
    this.#body.addEventListener("keypress", ({ key, target }) => {
      if (key !== "Enter" || target instanceof HTMLButtonElement) return;
      this.#commitCell(/** @type {HTMLInputElement} */ (target));
      getElement("tree-view").focus({ preventScroll: true });
    });
    this.#body.addEventListener("keydown", ({ key, target, isComposing }) => {
      if (key !== "Escape" || isComposing) return;
      if (target instanceof HTMLInputElement) resetCell(target);
      hideNotice();
      getElement("tree-view").focus({ preventScroll: true });
    });
    this.#body.addEventListener("input", ({ target }) => {
      /** @type {HTMLInputElement} */ (target).setCustomValidity("");
    });
  }

  /** If a cell contains a rejected value, focus it and throw. */
  assertNoRejectedCell() {
    const [input] = this.#listRejectedCells();
    if (!input) return;
    focusInput(input);
    throw new Error(
      `Correct ${input.ariaLabel} first, or press Esc to discard it. ${input.validationMessage}`,
    );
  }

  clearRejectedCells() {
    this.#listRejectedCells().forEach(resetCell);
  }

  /**
   * Update the table. Rows are reused, so that a re-parse does not remove the focus from a cell being edited.
   * @param {TableRow[]} nodes
   * @param {ColumnName[][]} changedColumns For each word, the columns that the last re-parse changed.
   */
  renderRows(nodes, changedColumns) {
    const nodeIds = new Set(nodes.map(({ id }) => id));
    for (const row of [...this.#body.rows]) if (!nodeIds.has(getNodeId(row))) row.remove();
    nodes.forEach((node, index) => {
      let row = this.#body.rows[index];
      if (!row || getNodeId(row) !== node.id) row = this.#body.insertBefore(createRow(node.id), row ?? null);
      if (typeof node.id === "number") renderWordCells(row, node);
      for (const input of row.querySelectorAll("input")) {
        const column = /** @type {ColumnName} */ (input.name);
        const value = String(node[column] ?? "_");
        const isBeingEdited = (input === document.activeElement && isDirty(input)) || !input.validity.valid;
        updateProperties(input, {
          defaultValue: value,
          title: value,
          value: isBeingEdited ? input.value : value,
        });
        input.classList.toggle("pinned", node.pinned.includes(column));
        input.classList.toggle("changed", Boolean(changedColumns[Number(node.id) - 1]?.includes(column)));
      }
    });
  }

  /** @param {number} wordId */
  selectWord(wordId) {
    this.#body.querySelector(".selected")?.classList.remove("selected");
    const row = this.#findRow(wordId);
    if (!row) return;
    row.classList.add("selected");
    // Scroll only the table. scrollIntoView would also scroll the tree out of the viewport.
    const viewport = getElement("table");
    const maxScrollTop = row.offsetTop - viewport.querySelector("thead").offsetHeight;
    const minScrollTop = row.offsetTop + row.offsetHeight - viewport.clientHeight;
    viewport.scrollTop = Math.min(maxScrollTop, Math.max(viewport.scrollTop, minScrollTop));
  }

  /**
   * @param {NodeId} nodeId
   * @param {ColumnName} column
   */
  focusCell(nodeId, column) {
    /** @type {HTMLInputElement | undefined} */
    const input = this.#findRow(nodeId)?.querySelector(`[name="${column}"]`);
    if (!input) return;
    if (column === "misc" && input.value !== "_" && !isDirty(input)) input.value += "|";
    focusInput(input);
  }

  /**
   * @param {"upos" | "deprel"} column
   * @param {string[]} values
   */
  setSuggestions(column, values) {
    getElement(`${column}-values`).replaceChildren(
      ...[...new Set(values)].sort().map((value) => createElement("option", { value })),
    );
  }

  /** @param {HTMLInputElement} input */
  #commitCell(input) {
    const { value } = input;
    input.defaultValue = value;
    input.setCustomValidity("");
    this.#onCommit(getNodeId(input), input.name, value, (error) => {
      input.value = value;
      input.setCustomValidity(error.message);
      focusInput(input);
    });
  }

  /**
   * @param {NodeId} nodeId
   * @returns {HTMLTableRowElement | null}
   */
  #findRow(nodeId) {
    return this.#body.querySelector(`tr[data-id="${nodeId}"]`);
  }

  /** @returns {NodeListOf<HTMLInputElement>} */
  #listRejectedCells() {
    return this.#body.querySelectorAll("input:invalid");
  }
}

/**
 * Focus a cell so that typing replaces its value. In MISC it appends, because the attributes are unrelated.
 * @param {HTMLInputElement} input
 */
function focusInput(input) {
  const { name, value } = input;
  input.focus();
  input.setSelectionRange(name === "misc" && value !== "_" ? value.length : 0, value.length);
}

/** @param {HTMLInputElement} input */
function resetCell(input) {
  input.value = input.defaultValue;
  input.setCustomValidity("");
}

/** @param {HTMLInputElement} input */
function isDirty(input) {
  return input.value !== input.defaultValue;
}

/** @param {Element} element Any element inside a row. */
function getNodeId(element) {
  return parseNodeId(element.closest("tr").dataset.id);
}

/**
 * Assign only the properties that differ. Assigning even an equal value invalidates the table's layout.
 * @template {Element} ElementType
 * @param {ElementType} element
 * @param {Partial<ElementType>} properties
 */
function updateProperties(element, properties) {
  for (const name in properties) {
    if (element[name] !== properties[name]) element[name] = properties[name];
  }
}

/**
 * @param {HTMLTableRowElement} row
 * @param {TableRow} word
 */
function renderWordCells(row, { form, confidence, isDoubtful }) {
  updateProperties(row.querySelector(".form"), { textContent: form });
  const confidenceCell = row.querySelector(".confidence");
  updateProperties(confidenceCell, {
    textContent: confidence === null ? "" : `${Math.floor(100 * confidence)}%`,
  });
  confidenceCell.classList.toggle("doubtful", isDoubtful);
}

/**
 * An empty node has no basic arc. It has an editable form, and a button that removes it.
 * @param {NodeId} nodeId
 */
function createRow(nodeId) {
  const isWord = typeof nodeId === "number";
  const nodeName = `${isWord ? "word" : "empty node"} ${nodeId}`;
  /** @param {ColumnName} name */
  const createInputCell = (name) => {
    if (!isWord && (name === "head" || name === "deprel")) return createElement("td");
    const input = createElement("input", { name, ariaLabel: `${name} of ${nodeName}`, autocomplete: "off" });
    input.spellcheck = false;
    if (getElement(`${name}-values`)) input.setAttribute("list", `${name}-values`);
    return createElement("td", {}, input);
  };
  const row = createElement(
    "tr",
    { className: isWord ? "" : "empty-node" },
    createElement("td", { className: "number" }, String(nodeId)),
    isWord ? createElement("td", { className: "form", dir: "auto" }) : createInputCell("form"),
    ...EDITABLE_COLUMNS.map(createInputCell),
    createElement("td", { className: "confidence" }),
  );
  row.dataset.id = String(nodeId);
  if (!isWord) {
    const button = createElement("button", { value: nodeId, ariaLabel: `Remove ${nodeName}` }, "Remove");
    row.lastElementChild.append(button);
  }
  return row;
}
