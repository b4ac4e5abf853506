// The treebank's sentences, with undo history and automatic saving.
// Versions and entries are immutable, so versions share their unchanged entries.

import { sleep } from "./api.js";

/** @import { Cursor, Store, Version } from "./types.js" */
/** @typedef {{ version: Version, cursor: Cursor }} HistoryStep */

const MAX_UNDO_STEP_COUNT = 500;

export class Treebank {
  /** @type {HistoryStep[]} */
  #undoStack = [];
  /** @type {HistoryStep[]} */
  #redoStack = [];
  /** @type {Version | null} */
  #savedVersion;
  #isSaving = false;
  #onSaveStateChange;
  /** @type {Version} */
  version = { name: "", entries: [] };
  /** @type {Error | null} */
  saveError = null;

  /**
   * @param {Store} store
   * @param {() => void} onSaveStateChange
   */
  constructor(store, onSaveStateChange) {
    this.store = store;
    this.#onSaveStateChange = onSaveStateChange;
    this.#savedVersion = this.version;
  }

  get entries() {
    return this.version.entries;
  }

  get isSaved() {
    return this.version === this.#savedVersion;
  }

  get canUndo() {
    return this.#undoStack.length > 0;
  }

  get canRedo() {
    return this.#redoStack.length > 0;
  }

  /** Whether new parses need an enhanced graph. A valid treebank has one in every sentence or in none. */
  get hasGraphs() {
    return this.entries.some((entry) => entry.hasGraph) || !this.entries.some((entry) => entry.isFinished);
  }

  /** Load the stored version. The history is cleared, because an undo would overwrite the loaded version. */
  async loadFromStore() {
    this.version = this.#savedVersion = await this.store.loadVersion();
    this.#undoStack = [];
    this.#redoStack = [];
    this.saveError = null;
    this.#onSaveStateChange();
  }

  /**
   * Create a new version and save it.
   * @param {Partial<Version>} changes
   * @param {Cursor} [undoCursor] Restored by undo. If omitted, `changes` joins the last undo step.
   */
  applyChanges(changes, undoCursor) {
    if (undoCursor) {
      const step = { version: this.version, cursor: undoCursor };
      this.#undoStack = [...this.#undoStack.slice(-MAX_UNDO_STEP_COUNT), step];
      this.#redoStack = [];
    }
    this.version = { ...this.version, ...changes };
    this.saveChanges();
  }

  undo() {
    return this.#restoreVersion(this.#undoStack, this.#redoStack);
  }

  redo() {
    return this.#restoreVersion(this.#redoStack, this.#undoStack);
  }

  /** Save until the latest version is stored, one save at a time. The next change retries a failure. */
  async saveChanges() {
    if (this.#isSaving) return;
    this.#isSaving = true;
    this.#onSaveStateChange();
    await sleep(0); // The change is rendered first.
    try {
      while (!this.isSaved) {
        const version = this.version;
        this.#savedVersion = null; // If the save fails, the store can contain either version.
        await this.store.saveVersion(version);
        this.#savedVersion = version;
      }
      this.saveError = null;
    } catch (error) {
      this.saveError = error;
    }
    this.#isSaving = false;
    this.#onSaveStateChange();
  }

  /**
   * Restore the last version of `sourceStack`, and push the current version onto `targetStack`.
   * @param {HistoryStep[]} sourceStack
   * @param {HistoryStep[]} targetStack
   * @returns {Cursor | undefined} undefined if `sourceStack` is empty.
   */
  #restoreVersion(sourceStack, targetStack) {
    const step = sourceStack.pop();
    if (!step) return undefined;
    targetStack.push({ version: this.version, cursor: step.cursor });
    this.version = step.version;
    this.saveChanges();
    return step.cursor;
  }
}
