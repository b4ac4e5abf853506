// The commands that keys and buttons run. The help dialog and the tooltips are generated from these tables.
// A handler runs as a task of the queue, so it sees the state that all earlier input has produced.

import { showDialog } from "./dialogs.js";
import { createElement, getElement, getTarget, hideNotice } from "./dom.js";
import { applyEdit, applyHistoryStep, splitWord, toggleDone } from "./editing.js";
import { downloadFigure } from "./figures.js";
import { checkTreebank } from "./findings.js";
import { addEmptyNode, editEnhancedArc } from "./graph_editing.js";
import { downloadTreebank, importFiles, promptForAnnotationSource } from "./import_export.js";
import { bindKeyboard } from "./keyboard.js";
import { deleteSentence, editComments } from "./sentence_editing.js";
import { focusSearchInput, showAllSentences } from "./search.js";
import { openLeastCertainDraft, selectLeastConfidentArc } from "./uncertainty.js";

/** @import { Session } from "./session.js" */
/** @import { ColumnName } from "./types.js" */
/** @typedef {(session: Session) => unknown} Handler */
/** @typedef {[shortcut: string | null, description: string, handler: Handler]} Command */

const ZOOM_FACTOR = 1.15;

/**
 * Commands that require a rendered sentence.
 * @type {Record<string, Command>}
 */
const SENTENCE_COMMANDS = {
  selectPreviousWord: ["←", "Previous word", (session) => moveSelection(session, -1)],
  selectNextWord: ["→", "Next word", (session) => moveSelection(session, 1)],
  openLeastCertain: ["N", "Open the next least certain draft", openLeastCertainDraft],
  selectLeastConfident: ["J", "Select the next least confident arc", selectLeastConfidentArc],
  findSentence: ["/", "Find text, a pattern, an id or a row number", focusSearchInput],
  // Not awaited, so that the user can edit during the check.
  checkTreebank: ["V", "List the likely errors of the treebank", (session) => void checkTreebank(session)],
  downloadSvg: [null, "Save this tree as an SVG image", (session) => downloadFigure(session, "svg")],
  downloadTikz: [null, "Save this tree as TikZ, for LaTeX", (session) => downloadFigure(session, "tikz")],
  selectHead: [
    "H",
    "Select the word's head in the tree",
    (session) => session.treeView.setHeadCandidate(session.wordId),
  ],
  acceptHead: ["Enter", "Accept the selected head, or type its id", acceptHeadCandidate],
  setRoot: ["R", "Make the word the root", createEditHandler("head", "0")],
  editDeprel: ["L", "Edit the word's relation", createFocusHandler("deprel")],
  editUpos: ["T", "Edit the word's UPOS", createFocusHandler("upos")],
  editLemma: ["M", "Edit the word's lemma", createFocusHandler("lemma")],
  editFeats: ["F", "Edit the word's features", createFocusHandler("feats")],
  editDeps: ["G", "Edit the word's DEPS", createFocusHandler("deps")],
  editMisc: ["X", "Edit the word's MISC", createFocusHandler("misc")],
  editComments: ["K", "Edit the sentence's comments", editComments],
  addEnhancedArc: ["E", "Add an enhanced arc to the word", (session) => editEnhancedArc(session)],
  addNodeAfter: [
    "I",
    "Insert an empty node after the word",
    (session) => addEmptyNode(session, "add_node_after"),
  ],
  addNodeBefore: [
    "⇧I",
    "Insert an empty node before the word",
    (session) => addEmptyNode(session, "add_node_before"),
  ],
  confirmArc: ["C", "Confirm the word's arc", createEditHandler("confirm")],
  confirmUpTo: ["A", "Confirm all arcs up to the word", createEditHandler("confirm_up_to")],
  releasePins: ["U", "Release the word's arc", createEditHandler("release")],
  releaseTags: ["⇧T", "Release the word's tags and lemma", createEditHandler("release_tags")],
  releaseDeps: ["⇧G", "Release the word's DEPS", createEditHandler("release_deps")],
  releaseAll: ["⇧U", "Release all pins of the sentence", createEditHandler("release_all")],
  splitWord: ["W", "Split the word", splitWord],
  joinWords: ["⇧W", "Join the word to the next word", createEditHandler("join_words")],
  splitSentence: ["S", "Start a new sentence at the word", createEditHandler("split_sentence")],
  joinSentences: ["⇧S", "Join the sentence to the next", createEditHandler("join_sentences")],
  deleteSentence: ["⇧X", "Delete the sentence", deleteSentence],
  toggleDone: ["D", "Mark the sentence done, or reopen it", toggleDone],
  zoomIn: ["+", "Zoom in", (session) => session.treeView.zoomBy(ZOOM_FACTOR)],
  zoomOut: ["-", "Zoom out", (session) => session.treeView.zoomBy(1 / ZOOM_FACTOR)],
  cancelSelection: ["Escape", "Cancel head selection or typing", cancelHeadSelection],
  addText: [null, "Parse more text, after the last sentence", () => showDialog(getElement("add-dialog"))],
};

/** @type {Record<string, Command>} */
const COMMANDS = {
  ...SENTENCE_COMMANDS,
  openPreviousSentence: ["↑", "Previous sentence", (session) => moveToSentence(session, -1)],
  openNextSentence: ["↓", "Next sentence", (session) => moveToSentence(session, 1)],
  showAll: [null, "List all sentences", showAllSentences],
  undo: ["Ctrl Z", "Undo", (session) => applyHistoryStep(session, "undo")],
  redo: ["Ctrl ⇧Z", "Redo", (session) => applyHistoryStep(session, "redo")],
  download: ["Ctrl S", "Download as CoNLL-U", downloadTreebank],
  showHelp: ["?", "Show the keyboard shortcuts", () => showDialog(getElement("help-dialog"))],
  openFile: [
    null,
    "Open CoNLL-U or text, replacing these sentences",
    (session) => showFileChooser(session, { shouldReplace: true }),
  ],
  addFile: [
    null,
    "Append a CoNLL-U or text file, optionally gzipped",
    (session) => showFileChooser(session, { shouldReplace: false }),
  ],
  save: [null, "Retry saving", (session) => session.treebank.saveChanges()],
  reload: [null, "Discard the unsaved changes", reloadTreebank],
  toggleTheme: [null, "Toggle the dark theme", toggleTheme],
};

// Their buttons bypass the queue, so that they work while a request hangs.
const UNQUEUED_COMMAND_NAMES = [
  "addFile",
  "addText",
  "download",
  "openFile",
  "save",
  "showHelp",
  "toggleTheme",
];
const REPEATABLE_BUTTON_SELECTOR = ["redo", "undo", "zoomIn", "zoomOut"]
  .map((name) => `[data-command=${name}]`)
  .join();

/** @param {Session} session */
export function bindCommands(session) {
  bindButtons(session);
  bindKeyboard((shortcut) => {
    const name = Object.keys(COMMANDS).find((name) => COMMANDS[name][0] === shortcut);
    return name && prepareCommand(session, name);
  });
  renderShortcutHelp();
}

/** @param {Session} session */
export function updateButtonStates(session) {
  for (const button of getCommandButtons()) button.disabled = !isAvailable(session, button.dataset.command);
}

/** @param {Session} session */
function bindButtons(session) {
  for (const button of getCommandButtons()) {
    const name = button.dataset.command;
    const [shortcut, description] = COMMANDS[name];
    button.title = shortcut ? `${description} (${shortcut})` : description;
    if (shortcut && button.closest(".tools, .heading, .summary")) {
      button.append(createElement("kbd", { ariaHidden: "true" }, shortcut));
    }
    button.addEventListener("click", (event) => {
      // After a mouse click (detail > 0), Enter must act on the tree, not activate the button again.
      if (event.detail) button.blur();
      const runCommand = prepareCommand(session, name);
      if (UNQUEUED_COMMAND_NAMES.includes(name)) runCommand();
      else session.enqueueTask(runCommand, { isCancellable: true });
    });
  }
  // A double click on any other button counts as one click.
  /** @param {MouseEvent} event */
  const suppressRepeatedClick = (event) => {
    if (event.detail < 2 || !getTarget(event).closest(`button:not(${REPEATABLE_BUTTON_SELECTOR})`)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("mousedown", suppressRepeatedClick, true);
  document.addEventListener("click", suppressRepeatedClick, true);
}

/**
 * Return a function that runs the command. Call this when the user gives the command.
 * @param {Session} session
 * @param {string} name
 */
function prepareCommand(session, name) {
  const { wordsKey } = session;
  const [, , handler] = COMMANDS[name];
  return () => {
    if (!isAvailable(session, name)) return;
    if (!UNQUEUED_COMMAND_NAMES.includes(name)) session.wordTable.assertNoRejectedCell();
    if (name === "toggleDone" && session.wordsKey !== wordsKey) {
      throw new Error("Nothing was changed: review this sentence before you mark it done.");
    }
    return handler(session);
  };
}

function renderShortcutHelp() {
  for (const [shortcut, description] of Object.values(COMMANDS)) {
    if (!shortcut) continue;
    const term = createElement("dt", {}, createElement("kbd", {}, shortcut));
    getElement("shortcut-list").append(createElement("div", {}, term, createElement("dd", {}, description)));
  }
}

/** @returns {NodeListOf<HTMLButtonElement>} */
function getCommandButtons() {
  return document.querySelectorAll("[data-command]");
}

/**
 * @param {Session} session
 * @param {string} commandName
 */
function isAvailable({ treebank, entry, currentView }, commandName) {
  if (commandName === "undo") return treebank.canUndo;
  if (commandName === "redo") return treebank.canRedo;
  return Boolean(commandName in SENTENCE_COMMANDS ? currentView : entry || commandName !== "download");
}

/**
 * @param {string} action
 * @param {string} [value]
 * @returns {Handler}
 */
function createEditHandler(action, value) {
  return (session) => applyEdit(session, action, session.wordId, value);
}

/**
 * @param {ColumnName} column
 * @returns {Handler}
 */
function createFocusHandler(column) {
  return (session) => session.wordTable.focusCell(session.wordId, column);
}

/**
 * Move the head candidate by `offset` words during head selection, and the selected word otherwise.
 * @param {Session} session
 * @param {number} offset
 */
function moveSelection(session, offset) {
  const { treeView, currentView } = session;
  if (treeView.headCandidate === null) session.selectWord(session.wordId + offset);
  else
    treeView.setHeadCandidate(
      Math.min(Math.max(treeView.headCandidate + offset, 1), currentView.words.length),
    );
}

/**
 * @param {Session} session
 * @param {1 | -1} offset
 */
function moveToSentence(session, offset) {
  hideNotice();
  return session.renderSentence(session.sentenceList.moveByRow(offset));
}

/** @param {Session} session */
function acceptHeadCandidate(session) {
  const head = session.treeView.headCandidate;
  session.treeView.setHeadCandidate(null);
  if (head === null) session.wordTable.focusCell(session.wordId, "head");
  else if (head !== session.wordId) return applyEdit(session, "head", session.wordId, String(head));
}

/** @param {Session} session */
function cancelHeadSelection(session) {
  session.treeView.cancelHeadSelection();
  hideNotice();
}

/**
 * @param {Session} session
 * @param {{ shouldReplace: boolean }} options
 */
function showFileChooser(session, options) {
  const fileInput = getElement("file-input");
  fileInput.value = "";
  fileInput.onchange = () => {
    getElement("add-dialog").close();
    importFiles(session, [...fileInput.files], options);
  };
  fileInput.click();
}

/** @param {Session} session */
async function reloadTreebank(session) {
  if (!confirm("Discard the unsaved changes in this page?")) return;
  await session.treebank.loadFromStore();
  await session.renderSentence();
  await promptForAnnotationSource(session);
}

function toggleTheme() {
  const root = document.documentElement;
  const currentTheme =
    root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = localStorage.theme = currentTheme === "dark" ? "light" : "dark";
}
