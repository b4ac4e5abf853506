// Entry point of the workbench page.

import { sendRequest } from "./api.js";
import { parsePendingEntries } from "./background_parsing.js";
import { bindCommands, updateButtonStates } from "./commands.js";
import { createElement, getElement, getTarget, hideNotice, showError } from "./dom.js";
import { applyEdit } from "./editing.js";
import { updateFindings } from "./findings.js";
import { bindGraphInput } from "./graph_editing.js";
import { importFiles, importPastedText, promptForAnnotationSource } from "./import_export.js";
import { bindSearch, continueSearch } from "./search.js";
import { Session } from "./session.js";
import { BrowserStore, FileStore } from "./stores.js";
import { scorePendingDrafts } from "./uncertainty.js";

/** @import { Settings } from "./types.js" */

async function startWorkbench() {
  if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
  const settings = await sendRequest("GET", "settings");
  /** @type {Session} */
  const session = new Session(settings.file ? new FileStore(settings.file) : new BrowserStore(), {
    onEdit: (...parameters) => applyEdit(session, ...parameters),
    onRender: () => {
      sessionStorage.index = session.sentenceIndex;
      updateButtonStates(session);
      parsePendingEntries(session);
      scorePendingDrafts(session);
      continueSearch(session);
      updateFindings(session);
    },
  });
  document.querySelector("[data-command=openFile]").toggleAttribute("hidden", Boolean(settings.file));
  bindCommands(session);
  bindGraphInput(session);
  bindLanguageSelect(session, settings);
  bindLabelSuggestions(session, settings);
  bindSearch(session);
  bindTextForm(session);
  bindFileDrop(session, { shouldReplace: !settings.file });
  window.addEventListener("beforeunload", (event) => {
    if (!session.treebank.isSaved) event.preventDefault();
  });

  const loading = session.treebank.loadFromStore();
  session.enqueueTask(async () => {
    await loading;
    await session.renderSentence({ sentenceIndex: Number(sessionStorage.index ?? 0), wordId: 1 });
    if (!session.entry) getElement("pasted-text").focus();
    await promptForAnnotationSource(session);
  });
  await loading;
  window.addEventListener("reconnect", () => resumeWork(session));
}

/**
 * Repeat what failed while the server was not responding. Rendering also restarts the background work.
 * @param {Session} session
 */
function resumeWork(session) {
  hideNotice();
  session.treebank.saveChanges();
  session.enqueueTask(() => session.renderSentence());
}

/**
 * @param {Session} session
 * @param {Settings} settings
 */
function bindLanguageSelect(session, { languages, lang }) {
  const select = getElement("lang");
  const displayNames = new Intl.DisplayNames("en", { type: "language" });
  /** @param {string} code */
  const getDisplayName = (code) =>
    /^[a-z]{2,3}$/.test(code) && code !== "und" ? displayNames.of(code) : code;
  if (lang) select.replaceChildren();
  select.append(...languages.map((code) => createElement("option", { value: code }, getDisplayName(code))));
  select.value = lang ?? (languages.includes(sessionStorage.lang) ? sessionStorage.lang : "");
  select.addEventListener("change", () => {
    sessionStorage.lang = select.value;
    select.blur();
    session.enqueueTask(() => {
      session.clearCaches();
      return session.renderSentence();
    });
  });
}

/**
 * Suggest the model's labels, and the relation subtypes that occur in the treebank.
 * @param {Session} session
 * @param {Settings} settings
 */
function bindLabelSuggestions({ wordTable, treebank }, { upos, deprels }) {
  wordTable.setSuggestions("upos", upos);
  document.addEventListener("focusin", (event) => {
    if (getTarget(event).getAttribute("list") !== "deprel-values") return;
    wordTable.setSuggestions("deprel", [...deprels, ...treebank.entries.flatMap((entry) => entry.labels)]);
  });
}

/** @param {Session} session */
function bindTextForm(session) {
  const form = getElement("import-form");
  const textArea = getElement("pasted-text");
  form.addEventListener("submit", () => importPastedText(session));
  textArea.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
  });
}

/**
 * @param {Session} session
 * @param {{ shouldReplace: boolean }} options
 */
function bindFileDrop(session, options) {
  /** @param {DragEvent} event */
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  window.addEventListener("dragover", (event) => {
    if (hasFiles(event)) event.preventDefault();
  });
  window.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    importFiles(session, [...event.dataTransfer.files], options);
  });
}

startWorkbench().catch((error) => {
  showError(error);
  window.addEventListener("reconnect", () => location.reload());
});
