// The SVG tree of the selected sentence, with head selection by mouse or keyboard.

import { createElement, getElement, getTarget, parseNodeId } from "./dom.js";

/** @import { ColumnName, NodeId } from "./types.js" */
/**
 * A pressed word or empty node. `headId` is null until the pointer has moved by `DRAG_THRESHOLD_PX`.
 * @typedef {{ nodeId: NodeId, start: DOMPoint, pointer: DOMPoint, headId: NodeId | null }} Drag
 */

// Bounds of the automatic scale. A tree that does not fit at MIN_FIT_SCALE scrolls, so that it stays legible.
const MIN_FIT_SCALE = 0.9;
const MAX_FIT_SCALE = 1.35;
const MAX_WINDOW_HEIGHT_FRACTION = 0.55;
const MIN_ZOOM = 0.3;
const MAX_ZOOM = 3;
const DRAG_THRESHOLD_PX = 6;
const MAX_DRAG_SCROLL_PX_PER_FRAME = 24;
const SCROLL_MARGIN_PX = 40;
const DRAG_LINE_HEIGHT = 50;
const NODE_SELECTOR = ":is(.word, .empty)";

export class TreeView {
  #container = getElement("tree-view");
  #zoom = 1;
  /** @type {Drag | null} */
  #drag = null;
  #dragLine = document.createElementNS("http://www.w3.org/2000/svg", "path");
  /**
   * During head selection by keyboard, the id of the word that would become the head; otherwise null.
   * @type {number | null}
   */
  headCandidate = null;
  /**
   * Called instead of `onDrop` if Alt or Ctrl is held, or if either node is an empty node.
   * @type {(dependentId: NodeId, headId: NodeId) => void}
   */
  onEnhancedDrop;

  /**
   * @param {object} callbacks
   * @param {(wordId: number, isShiftClick: boolean) => void} callbacks.onClick
   * @param {(wordId: number, head: number) => void} callbacks.onDrop
   * @param {(wordId: number) => void} callbacks.onLabelClick
   */
  constructor({ onClick, onDrop, onLabelClick }) {
    this.#dragLine.classList.add("drag-line");
    this.#container.addEventListener("pointerdown", (event) => {
      const nodeId = getId(getTarget(event).closest(NODE_SELECTOR));
      if (!nodeId || event.button !== 0) return;
      const start = new DOMPoint(event.clientX, event.clientY);
      if (!event.shiftKey && this.headCandidate === null)
        this.#drag = { nodeId, start, pointer: start, headId: null };
      if (typeof nodeId === "number") onClick(nodeId, event.shiftKey);
    });
    this.#container.addEventListener("click", (event) => {
      const wordId = getId(getTarget(event).closest(".arc"));
      if (wordId) onLabelClick(Number(wordId));
    });
    window.addEventListener("pointermove", (event) => this.#handlePointerMove(event));
    window.addEventListener("pointerup", ({ altKey, ctrlKey }) => {
      const drag = this.#drag;
      if (!drag) return;
      this.#endDrag();
      const { nodeId, headId } = drag;
      if (!headId || headId === nodeId) return;
      if (altKey || ctrlKey || typeof nodeId === "string" || typeof headId === "string")
        this.onEnhancedDrop(nodeId, headId);
      else onDrop(nodeId, headId);
    });
    window.addEventListener("pointercancel", () => this.#endDrag());
    window.addEventListener("resize", () => this.zoomBy(1));
  }

  /**
   * Replace the tree. A drag or a head selection continues in the new tree.
   * @param {string} svgMarkup
   * @param {ColumnName[][]} changedColumns For each word, the columns that the last re-parse changed.
   */
  renderTree(svgMarkup, changedColumns) {
    // The server has escaped all text. The HTML parser is several times faster than the XML parser.
    const svg = createElement("div", { innerHTML: svgMarkup }).querySelector("svg");
    svg.querySelector("title").remove(); // The browser would show it as a tooltip over the entire tree.
    this.#scaleToFit(svg); // Scale before insertion, so that the text is laid out only once.
    this.#container.replaceChildren(svg);
    changedColumns.forEach((columns, index) => {
      if (columns.includes("head")) this.#findElement("arc", index + 1)?.classList.add("changed");
      if (columns.includes("deprel")) this.#findElement("arc", index + 1)?.classList.add("relabelled");
      if (columns.includes("upos")) this.#findElement("word", index + 1).classList.add("changed");
    });
    this.#renderHeadSelection();
  }

  /** @param {number} wordId */
  selectWord(wordId) {
    this.#setExclusiveClass("selected", [
      this.#findElement("word", wordId),
      this.#findElement("arc", wordId),
    ]);
    if (!this.#drag) this.#scrollToWord(wordId);
  }

  /**
   * Highlight a word as the head candidate.
   * @param {number | null} wordId null ends head selection.
   */
  setHeadCandidate(wordId) {
    this.headCandidate = wordId;
    this.#renderHeadSelection();
    if (wordId !== null) this.#scrollToWord(wordId);
  }

  cancelHeadSelection() {
    this.headCandidate = null;
    this.#endDrag();
  }

  /**
   * Add `className` to the words and empty nodes with `nodeIds`, and remove it from the others.
   * @param {string} className
   * @param {string[]} nodeIds
   */
  markNodes(className, nodeIds) {
    const elements = nodeIds.map((id) =>
      this.#container.querySelector(`:is(.word, .empty)[data-id="${id}"]`),
    );
    this.#setExclusiveClass(className, elements);
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.#zoom = Math.min(Math.max(this.#zoom * factor, MIN_ZOOM), MAX_ZOOM);
    const svg = this.#container.querySelector("svg");
    if (svg) this.#scaleToFit(svg);
  }

  /** @param {SVGSVGElement} svg */
  #scaleToFit(svg) {
    const { width, height } = svg.viewBox.baseVal;
    const fitScale = Math.min(
      (this.#container.offsetWidth - 2) / width,
      (MAX_WINDOW_HEIGHT_FRACTION * window.innerHeight) / height,
    );
    const scale = this.#zoom * Math.min(Math.max(fitScale, MIN_FIT_SCALE), MAX_FIT_SCALE);
    Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
  }

  /**
   * @param {"word" | "arc"} className
   * @param {NodeId | null} nodeId
   */
  #findElement(className, nodeId) {
    const selector = className === "word" ? NODE_SELECTOR : ".arc";
    return this.#container.querySelector(`${selector}[data-id="${nodeId}"]`);
  }

  /**
   * Add `className` to `elements`, and remove it from all other elements of the tree.
   * @param {string} className
   * @param {(Element | null)[]} elements
   */
  #setExclusiveClass(className, elements) {
    for (const element of this.#container.querySelectorAll(`.${className}`))
      element.classList.remove(className);
    for (const element of elements) element?.classList.add(className);
  }

  /** @param {number} wordId */
  #scrollToWord(wordId) {
    const wordRect = this.#findElement("word", wordId)?.getBoundingClientRect();
    if (!wordRect) return;
    const viewport = this.#container.getBoundingClientRect();
    this.#container.scrollBy(
      computeScrollOffset(
        [wordRect.left, wordRect.right],
        [viewport.left, viewport.right],
        viewport.width / 5,
      ),
      computeScrollOffset([wordRect.top, wordRect.bottom], [viewport.top, viewport.bottom], SCROLL_MARGIN_PX),
    );
  }

  #renderHeadSelection() {
    const headId = this.#drag?.headId ?? this.headCandidate;
    this.#container.classList.toggle("selecting-head", headId !== null);
    this.#setExclusiveClass("candidate", [this.#findElement("word", headId)]);
    getElement("prompt").textContent =
      headId === null
        ? "Drag a word onto its head (Alt: enhanced arc), or click a label."
        : "Choose the head: click it, or use ← → and Enter. Esc cancels.";
    if (this.#drag?.headId) this.#drawDragLine(this.#drag);
    else this.#dragLine.remove();
  }

  #endDrag() {
    this.#drag = null;
    this.#renderHeadSelection();
  }

  /** @param {PointerEvent} event */
  #handlePointerMove({ clientX: x, clientY: y }) {
    const drag = this.#drag;
    if (!drag) return;
    drag.pointer = new DOMPoint(x, y);
    if (drag.headId === null) {
      if (Math.hypot(x - drag.start.x, y - drag.start.y) < DRAG_THRESHOLD_PX) return;
      requestAnimationFrame(() => this.#scrollDuringDrag(drag));
    }
    this.#updateDragTarget(drag);
  }

  /** @param {Drag} drag */
  #updateDragTarget(drag) {
    drag.headId =
      getId(document.elementFromPoint(drag.pointer.x, drag.pointer.y)?.closest(NODE_SELECTOR)) || drag.nodeId;
    this.#renderHeadSelection();
  }

  /**
   * Scroll on each frame while the pointer is near the left or right edge, even if it does not move.
   * @param {Drag} drag
   */
  #scrollDuringDrag(drag) {
    if (drag !== this.#drag) return;
    const { left, right } = this.#container.getBoundingClientRect();
    const offset = computeScrollOffset([drag.pointer.x, drag.pointer.x], [left, right], SCROLL_MARGIN_PX);
    if (offset) {
      this.#container.scrollLeft +=
        Math.sign(offset) * Math.min(Math.abs(offset), MAX_DRAG_SCROLL_PX_PER_FRAME);
      this.#updateDragTarget(drag);
    }
    requestAnimationFrame(() => this.#scrollDuringDrag(drag));
  }

  /**
   * Draw a curve from the dragged word to the pointer.
   * @param {Drag} drag
   */
  #drawDragLine({ nodeId, pointer }) {
    const svg = this.#container.querySelector("svg");
    const dragLine = svg.appendChild(this.#dragLine);
    const wordRect = this.#findElement("word", nodeId).getBoundingClientRect();
    const clientToSvg = svg.getScreenCTM().inverse();
    const start = new DOMPoint(wordRect.left + wordRect.width / 2, wordRect.top).matrixTransform(clientToSvg);
    const end = pointer.matrixTransform(clientToSvg);
    const controlY = Math.min(start.y, end.y) - DRAG_LINE_HEIGHT;
    dragLine.setAttribute(
      "d",
      `M${start.x} ${start.y}C${start.x} ${controlY} ${end.x} ${controlY} ${end.x} ${end.y}`,
    );
  }
}

/**
 * Return the id of a node or of an arc's dependent, or 0 if there is no element.
 * @param {Element | null | undefined} element
 */
function getId(element) {
  return parseNodeId(element?.getAttribute("data-id") ?? "0");
}

/**
 * Return the scroll distance along one axis that brings an element into the viewport, with `margin` pixels.
 * @param {[number, number]} elementRange
 * @param {[number, number]} viewportRange
 * @param {number} margin
 */
function computeScrollOffset([elementStart, elementEnd], [viewportStart, viewportEnd], margin) {
  return Math.min(elementStart - margin - viewportStart, Math.max(elementEnd + margin - viewportEnd, 0));
}
