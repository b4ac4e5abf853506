// The page state: the open sentence and the selected word.

import { joinConllu, sendRequest } from "./api.js";
import { formatCount, getElement, hideNotice } from "./dom.js";
import { getParagraphContext } from "./edit_context.js";
import { moveImportForm } from "./import_export.js";
import { SentenceList } from "./sentence_list.js";
import { enqueueTask } from "./task_queue.js";
import { TreeView } from "./tree_view.js";
import { Treebank } from "./treebank.js";
import { listTableRows, PARSED_COLUMNS, WordTable } from "./word_table.js";

/** @import { ColumnName, Cursor, Entry, NodeId, ResponseByRoute } from "./types.js" */
/** @import { SentenceView, Store, Uncertainty, WordView } from "./types.js" */

const STRUCTURAL_COMMENT = /^(sent_id|newdoc|newpar|global\.|meta::|joined_)/;

// Serializing a large treebank as one request would block the page.
const REQUEST_BATCH_SIZE = 500;

export class Session {
  sentenceIndex = 0;
  wordId = 1;
  /** Identifies the rendered sentence and its forms. A word id is valid only while this key is unchanged. */
  wordsKey = "";
  enqueueTask = enqueueTask;
  /**
   * The rendered view. It is null while the view of `sentenceIndex` is being fetched.
   * @type {SentenceView | null}
   */
  currentView = null;
  /** @type {WeakMap<Entry, Uncertainty>} */
  uncertaintyByEntry = new WeakMap();
  /** @type {WeakMap<Entry, SentenceView>} */
  #viewByEntry = new WeakMap();
  /** The value of `wordsKey` when a cell of the table got the focus. */
  #focusedWordsKey = "";

  /**
   * @param {Store} store
   * @param {object} callbacks
   * @param {(action: string, nodeId: NodeId, value: string, options?: object) => Promise<void>} callbacks.onEdit
   * @param {() => void} callbacks.onRender Called after every change of the page.
   */
  constructor(store, { onEdit, onRender }) {
    this.onRender = onRender;
    this.treebank = new Treebank(store, () => this.#renderSaveStatus());
    this.sentenceList = new SentenceList((index, wordId) => this.openSentence(index, wordId));
    this.wordTable = new WordTable({
      onSelect: (wordId) => {
        const wordsKey = (this.#focusedWordsKey = this.wordsKey);
        if (typeof wordId === "number")
          enqueueTask(() => wordsKey === this.wordsKey && this.selectWord(wordId));
      },
      onCommit: (wordId, column, value, onReject) => {
        const wordsKey = this.#focusedWordsKey;
        enqueueTask(async () => {
          try {
            this.#assertSameWords(wordsKey);
            await onEdit(column, wordId, value, { allowsDone: true });
          } catch (error) {
            await this.renderSentence().finally(() => onReject(error));
            throw error;
          }
        });
      },
    });
    this.treeView = new TreeView({
      onClick: (wordId, isShiftClick) =>
        this.enqueueWordCommand(() => {
          if (!isShiftClick && this.treeView.headCandidate === null) return this.selectWord(wordId);
          this.treeView.setHeadCandidate(null);
          if (wordId !== this.wordId) return onEdit("head", this.wordId, String(wordId));
        }),
      onDrop: (wordId, head) => this.enqueueWordCommand(() => onEdit("head", wordId, String(head))),
      onLabelClick: (wordId) => this.enqueueWordCommand(() => this.wordTable.focusCell(wordId, "deprel")),
    });
  }

  get entry() {
    return this.treebank.entries[this.sentenceIndex];
  }

  /** @returns {Cursor} */
  get cursor() {
    return { sentenceIndex: this.sentenceIndex, wordId: this.wordId };
  }

  /**
   * POST `body` to `route`, with the selected language and the treebank's `has_graphs` flag.
   * @template {keyof ResponseByRoute} Route
   * @param {Route} route
   * @param {object} body
   * @param {AbortSignal} [signal]
   */
  postRequest(route, body, signal) {
    const settings = { lang: getElement("lang").value || null, has_graphs: this.treebank.hasGraphs };
    return sendRequest("POST", route, { ...settings, ...body }, signal);
  }

  /**
   * Send `entries` to `route`, and map each to its entry in the response.
   * @param {"initial-status" | "complete" | "add-graphs" | "remove-graphs"} route
   * @param {Entry[]} entries
   * @param {object} [fields] Additional fields of the request body.
   */
  async requestReplacements(route, entries, fields) {
    /** @type {Map<Entry, Entry>} */
    const replacements = new Map();
    for (let start = 0; start < entries.length; start += REQUEST_BATCH_SIZE) {
      const batch = entries.slice(start, start + REQUEST_BATCH_SIZE);
      const results = await this.postRequest(route, { conllu: joinConllu(batch), ...fields });
      batch.forEach((entry, index) => replacements.set(entry, results[index]));
    }
    return replacements;
  }

  /**
   * Queue a command that refers to the words on the screen. It fails if an earlier task replaces them.
   * @param {() => unknown} command
   */
  enqueueWordCommand(command) {
    const wordsKey = this.wordsKey;
    return this.enqueueCommand(() => {
      this.#assertSameWords(wordsKey);
      return command();
    });
  }

  /**
   * Queue the opening of a sentence. A task calls `renderSentence` instead.
   * @param {number} sentenceIndex
   */
  openSentence(sentenceIndex, wordId = 1) {
    return this.enqueueCommand(() => {
      hideNotice();
      return this.renderSentence({ sentenceIndex, wordId });
    });
  }

  /**
   * Replace each entry that is a key of `replacements`, and render the result.
   * @param {{ get(entry: Entry): Entry | undefined }} replacements
   * @param {Cursor} [undoCursor] If given, the replacement is a separate undo step.
   */
  async replaceEntries(replacements, undoCursor) {
    const oldEntry = this.entry;
    const entries = this.treebank.entries.map((entry) => replacements.get(entry) ?? entry);
    this.treebank.applyChanges({ entries }, undoCursor);
    if (this.entry !== oldEntry) return this.renderSentence();
    this.renderList();
    this.onRender();
  }

  /** @param {number} wordId */
  selectWord(wordId) {
    if (!this.currentView) return;
    this.wordId = Math.min(Math.max(wordId, 1), this.currentView.words.length);
    this.treeView.selectWord(this.wordId);
    this.wordTable.selectWord(this.wordId);
  }

  /**
   * Move to `cursor` and render its sentence, fetching the view if it is not cached.
   * @param {Cursor} cursor
   * @param {SentenceView | null} previousView If given, cells that differ from it are highlighted.
   */
  async renderSentence({ sentenceIndex, wordId } = this.cursor, previousView = null) {
    const { entries, name } = this.treebank.version;
    this.sentenceIndex = Math.max(Math.min(sentenceIndex, entries.length - 1), 0);
    this.wordId = wordId;
    const entry = this.entry;
    getElement("name").textContent = name;
    document.title = name ? `${name} – treewright` : "treewright";
    getElement("welcome").hidden = Boolean(entry);
    getElement("sentences").hidden = getElement("sentence").hidden = !entry;
    moveImportForm(getElement(entry ? "add-dialog" : "welcome"));
    this.renderList();
    this.currentView = null;
    try {
      if (entry && !this.#viewByEntry.has(entry)) {
        const context = getParagraphContext(entries, this.sentenceIndex);
        this.cacheView(entry, await this.postRequest("view", { conllu: joinConllu([entry]), context }));
        this.renderList();
      }
      if (entry) this.#renderView(entry, this.#viewByEntry.get(entry), previousView);
    } finally {
      // If the request failed, hide the panel, which still contains the previous sentence's tree.
      getElement("sentence").hidden = !this.currentView;
      this.onRender();
    }
  }

  renderList() {
    this.sentenceList.renderEntries(this.treebank.entries, this.sentenceIndex, this.uncertaintyByEntry);
  }

  /**
   * @param {Entry} entry
   * @param {SentenceView} view
   */
  cacheView(entry, view) {
    this.#viewByEntry.set(entry, view);
    this.uncertaintyByEntry.set(entry, view.uncertainty);
  }

  clearCaches() {
    this.#viewByEntry = new WeakMap();
    this.uncertaintyByEntry = new WeakMap();
  }

  /**
   * Queue a command of the user. It fails while a cell has a rejected value.
   * @param {() => unknown} command
   */
  enqueueCommand(command) {
    // Blurring queues the commit of the focused cell before the command.
    /** @type {HTMLInputElement} */ (document.activeElement.closest("td input"))?.blur();
    const run = () => {
      this.wordTable.assertNoRejectedCell();
      return command();
    };
    return enqueueTask(run, { isCancellable: true });
  }

  /** @param {string} wordsKey */
  #assertSameWords(wordsKey) {
    if (wordsKey !== this.wordsKey) {
      throw new Error("Nothing was changed: an earlier command replaced the words that were on the screen.");
    }
  }

  /**
   * @param {Entry} entry
   * @param {SentenceView} view
   * @param {SentenceView | null} previousView
   */
  #renderView(entry, view, previousView) {
    // The parser changes no cell of a done sentence, so each difference is the user's own edit.
    const oldWords = previousView && entry.status !== "done" ? previousView.words : [];
    const changedColumns = findChangedColumns(oldWords, view.words);
    const metadata = [entry.id, view.lang, formatCount(view.words.length, "word")];
    const changedWordCount = changedColumns.filter((columns) => columns.length).length;
    if (changedWordCount) metadata.push(`${changedWordCount} just changed`);
    const wordsKey = [
      this.sentenceIndex,
      ...view.words.map((word) => word.form),
      ...view.emptyNodes.map(({ id }) => id),
    ].join("\t");
    if (wordsKey !== this.wordsKey) {
      this.treeView.cancelHeadSelection();
      this.wordTable.clearRejectedCells();
    }
    this.wordsKey = wordsKey;
    this.currentView = view;
    Object.assign(getElement("status"), {
      textContent: entry.status ?? "no status",
      className: entry.status ?? "",
    });
    getElement("metadata").textContent = metadata.filter(Boolean).join(" · ");
    getElement("text").textContent = entry.text;
    getElement("comments").textContent = view.comments
      .filter((line) => !STRUCTURAL_COMMENT.test(line))
      .join("\n");
    getElement("done-label").textContent = entry.status === "done" ? "Reopen" : "Mark done";
    Object.assign(getElement("tree-error"), { textContent: view.structureError, hidden: !view.structureError });
    this.treeView.renderTree(view.svg, changedColumns);
    this.wordTable.renderRows(listTableRows(view), changedColumns);
    this.selectWord(this.wordId);
  }

  #renderSaveStatus() {
    const { isSaved, saveError, store, entries } = this.treebank;
    const savedLabel = entries.length ? store.savedLabel : "";
    getElement("save-status").textContent = saveError ? "Not saved" : isSaved ? savedLabel : "Saving…";
    getElement("unsaved").hidden = !saveError;
    getElement("unsaved-reason").textContent =
      `Your latest changes are only in this page: ${saveError?.message}`;
  }
}

/**
 * Return, for each word, the unpinned columns whose value changed. The result is empty if the forms differ.
 * @param {WordView[]} oldWords
 * @param {WordView[]} newWords
 * @returns {ColumnName[][]}
 */
function findChangedColumns(oldWords, newWords) {
  if (oldWords.length !== newWords.length) return [];
  if (oldWords.some((word, index) => word.form !== newWords[index].form)) return [];
  return newWords.map((word, index) =>
    PARSED_COLUMNS.filter(
      (column) => word[column] !== oldWords[index][column] && !word.pinned.includes(column),
    ),
  );
}
