// The virtualized sentence list. Only visible rows are rendered, so a large treebank opens without delay.
// A filter, such as a search, replaces the sentences with its own rows.

import { createElement, formatCount, getElement, getTarget } from "./dom.js";

/** @import { Cursor, Entry, ListFilter, ListRow, Uncertainty } from "./types.js" */

const ROW_HEIGHT_PX = 52;
const OVERSCAN_ROW_COUNT = 6;

export class SentenceList {
  #viewport = getElement("list");
  #rowContainer = getElement("rows");
  /** @type {Entry[]} */
  #entries = [];
  #currentIndex = 0;
  #viewportHeight = 0;
  /** @type {WeakMap<Entry, Uncertainty>} */
  #uncertaintyByEntry = new WeakMap();
  /** @type {ListFilter | null} */
  #filter = null;
  /** @type {ListRow[] | null} */
  #filteredRows = null;
  /** The filtered row that was opened last. If an edit removes it, navigation continues from its `rowIndex`. */
  #anchor = { key: /** @type {unknown} */ (null), rowIndex: 0, isListed: false };

  /** @param {(sentenceIndex: number, wordId: number) => void} onSelect */
  constructor(onSelect) {
    this.#viewport.addEventListener("scroll", () => this.#renderVisibleRows());
    new ResizeObserver(() => this.#handleResize()).observe(this.#viewport);
    // Not "click": background scoring can replace a row between mousedown and mouseup.
    this.#rowContainer.addEventListener("mousedown", (event) => {
      const element = getTarget(event).closest("li");
      if (!element) return;
      const { sentenceIndex, wordId } = this.#moveToRow(element.value - 1);
      onSelect(sentenceIndex, wordId);
    });
  }

  get filter() {
    return this.#filter;
  }

  /** @param {ListFilter | null} filter null lists all sentences. */
  setFilter(filter) {
    if (filter !== this.#filter) this.#filter?.onRemove?.();
    this.#filter = filter;
    this.#anchor = { key: null, rowIndex: 0, isListed: false };
    this.renderEntries(this.#entries, this.#currentIndex, this.#uncertaintyByEntry);
    this.#scrollToRow(filter ? 0 : this.#currentIndex);
  }

  /**
   * Return the cursor of the next or the previous row. A filtered list wraps around.
   * @param {1 | -1} offset
   * @returns {Cursor}
   */
  moveByRow(offset) {
    const rowCount = this.#filteredRows?.length;
    if (!rowCount) return { sentenceIndex: this.#currentIndex + offset, wordId: 1 };
    const { rowIndex, isListed } = this.#anchor;
    return this.#moveToRow((rowIndex + (isListed ? offset : Math.min(offset, 0)) + rowCount) % rowCount);
  }

  /**
   * @param {Entry[]} entries
   * @param {number} currentIndex
   * @param {WeakMap<Entry, Uncertainty>} uncertaintyByEntry
   */
  renderEntries(entries, currentIndex, uncertaintyByEntry) {
    const hasIndexChanged = currentIndex !== this.#currentIndex;
    this.#entries = entries;
    this.#currentIndex = currentIndex;
    this.#uncertaintyByEntry = uncertaintyByEntry;
    const doneCount = entries.filter((entry) => entry.status === "done").length;
    getElement("done-count").textContent =
      `${doneCount.toLocaleString("en")} of ${entries.length.toLocaleString("en")} done`;
    Object.assign(getElement("done"), { max: entries.length || 1, value: doneCount });
    this.#applyFilter();
    this.#rowContainer.style.height = `${(this.#filteredRows ?? entries).length * ROW_HEIGHT_PX}px`;
    if (hasIndexChanged && !this.#filter) this.#scrollToRow(currentIndex);
    this.#renderVisibleRows();
  }

  /** Keep the current row in view if it was, because the panel of findings shortens the list. */
  #handleResize() {
    const rowIndex = this.#filter ? this.#anchor.rowIndex : this.#currentIndex;
    const rowOffset = rowIndex * ROW_HEIGHT_PX - this.#viewport.scrollTop;
    if (rowOffset >= 0 && rowOffset < this.#viewportHeight) this.#scrollToRow(rowIndex);
    this.#viewportHeight = this.#viewport.clientHeight;
    this.#renderVisibleRows();
  }

  #applyFilter() {
    const result = this.#filter?.listRows(this.#entries);
    this.#filteredRows = result?.rows ?? null;
    getElement("filter").hidden = !result;
    if (!result) return;
    getElement("filter-summary").textContent = result.summary;
    getElement("filter-warning").textContent = result.warning ?? "";
    const rowIndex = result.rows.findIndex((row) => row.key === this.#anchor.key);
    this.#anchor.isListed = rowIndex >= 0;
    if (rowIndex >= 0) this.#anchor.rowIndex = rowIndex;
  }

  /**
   * @param {number} rowIndex
   * @returns {Cursor}
   */
  #moveToRow(rowIndex) {
    if (!this.#filteredRows) return { sentenceIndex: rowIndex, wordId: 1 };
    const { key, sentenceIndex, wordId } = this.#filteredRows[rowIndex];
    this.#anchor = { key, rowIndex, isListed: true };
    this.#scrollToRow(rowIndex);
    return { sentenceIndex, wordId };
  }

  /** @param {number} rowIndex */
  #scrollToRow(rowIndex) {
    const rowTop = rowIndex * ROW_HEIGHT_PX;
    const { scrollTop, clientHeight } = this.#viewport;
    this.#viewport.scrollTop = Math.min(rowTop, Math.max(scrollTop, rowTop + ROW_HEIGHT_PX - clientHeight));
  }

  #renderVisibleRows() {
    const { scrollTop, clientHeight } = this.#viewport;
    const start = Math.max(Math.floor(scrollTop / ROW_HEIGHT_PX) - OVERSCAN_ROW_COUNT, 0);
    const end = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT_PX) + OVERSCAN_ROW_COUNT;
    const visibleItems = (this.#filteredRows ?? this.#entries).slice(start, end);
    const elements = visibleItems.map((_, offset) => this.#createRowElement(start + offset));
    const oldElements = [...this.#rowContainer.children];
    if (elements.length !== oldElements.length) {
      this.#rowContainer.replaceChildren(...elements);
      return;
    }
    // An edit changes one row. Keeping the other nodes avoids recomputing their layout.
    elements.forEach((element, index) => {
      if (!element.isEqualNode(oldElements[index])) oldElements[index].replaceWith(element);
    });
  }

  /** @param {number} rowIndex */
  #createRowElement(rowIndex) {
    const row = this.#filteredRows?.[rowIndex];
    const sentenceIndex = row?.sentenceIndex ?? rowIndex;
    const entry = this.#entries[sentenceIndex];
    const { content = [entry.text], badge = this.#createBadge(entry) } = row?.render() ?? {};
    const isCurrent = sentenceIndex === this.#currentIndex && (!row || row.key === this.#anchor.key);
    const element = createElement(
      "li",
      { value: rowIndex + 1, ariaCurrent: String(isCurrent) },
      createElement("span", { className: "number" }, String(sentenceIndex + 1)),
      createElement("span", { className: "text", dir: "auto" }, ...content),
      badge,
    );
    Object.assign(element.style, { top: `${rowIndex * ROW_HEIGHT_PX}px`, height: `${ROW_HEIGHT_PX}px` });
    return element;
  }

  /** @param {Entry} entry */
  #createBadge(entry) {
    if (entry.status === "done")
      return createElement("span", { className: "badge done", title: "Done" }, "✓");
    const uncertainCount = this.#uncertaintyByEntry.get(entry)?.uncertainCount;
    if (!uncertainCount) return createElement("span");
    const title = formatCount(uncertainCount, "doubtful arc");
    return createElement("span", { className: "badge doubtful", title }, String(uncertainCount));
  }
}
