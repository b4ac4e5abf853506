// Import of text and files, and export of CoNLL-U.

import { encodeString, joinConllu, sleep } from "./api.js";
import { askQuestion } from "./dialogs.js";
import { downloadText, formatCount, getElement, hideNotice, showNotice } from "./dom.js";
import { mergeEntries } from "./import_conflicts.js";

/** @import { Session } from "./session.js" */
/** @import { Entry } from "./types.js" */

const GZIP_SUFFIX = /\.gz$/i;
const DOWNLOAD_TIMEOUT_MS = 1500;
const DECODING_SLICE_BYTES = 4_000_000;

/**
 * Import the text of the form. The form is cleared at once, so that it can take more text during the parse.
 * @param {Session} session
 */
export function importPastedText(session) {
  const textArea = getElement("pasted-text");
  const text = textArea.value;
  textArea.value = "";
  textArea.blur();
  hideNotice();
  session.enqueueTask(async () => {
    let isImported = false;
    try {
      isImported = await appendText(session, text);
    } finally {
      if (!isImported) textArea.value = [text, textArea.value].filter(Boolean).join("\n\n");
    }
    if (isImported) await openImportedEntries(session);
  });
}

/**
 * Move the form into `container`. If the user is typing in it, it stays visible and keeps the focus.
 * @param {HTMLElement} container
 */
export function moveImportForm(container) {
  const form = getElement("import-form");
  if (form.parentNode === container) return;
  const isInUse = Boolean(getElement("pasted-text").value);
  container.append(form);
  if (isInUse && container instanceof HTMLDialogElement) container.showModal();
}

/**
 * Append the sentences of all `files` to the treebank, or replace its sentences if `shouldReplace` is set.
 * @param {Session} session
 * @param {File[]} files
 * @param {{ shouldReplace: boolean }} options
 */
export function importFiles(session, files, { shouldReplace }) {
  const names = files.map((file) => file.name).join(", ");
  const question = `Replace the open sentences with ${names}? Download them first to keep a copy.`;
  if (shouldReplace && session.entry && !confirm(question)) return;
  hideNotice();
  for (const file of files) {
    session.enqueueTask(async () => {
      if (!(await appendText(session, await readFileText(file), file.name, shouldReplace))) return;
      shouldReplace = false;
      await openImportedEntries(session);
    });
  }
}

/**
 * Ask whether a person or a parser annotated the sentences that have no status, and assign their status.
 * Returns false if the user cancels the dialog.
 * @param {Session} session
 */
export async function promptForAnnotationSource(session) {
  const entries = session.treebank.entries.filter(hasUnknownSource);
  if (!entries.length) return true;
  const source = await askQuestion(
    "Who annotated these sentences?",
    `There is annotation, but no status, in ${formatCount(entries.length, "sentence")}.`,
    {
      person: [
        "A person",
        "Whole trees are marked done, and other annotation is pinned. The parser never changes them.",
      ],
      parser: ["A parser", "They become drafts. When you correct one, its unpinned cells are parsed again."],
    },
  );
  if (!source) return false;
  const replacements = await session.requestReplacements("initial-status", entries, {
    is_human_annotated: source === "person",
  });
  await session.replaceEntries(replacements, session.cursor);
  return true;
}

/**
 * Download the treebank after the queued edits, or without them if they take longer than the timeout.
 * @param {Session} session
 */
export async function downloadTreebank(session) {
  const isTimedOut = await Promise.race([
    session.enqueueTask(() => {}),
    sleep(DOWNLOAD_TIMEOUT_MS).then(() => true),
  ]);
  if (isTimedOut)
    showNotice("The download does not include the changes that are still waiting for the server.");
  const { name, entries, hasCrlf } = session.treebank.version;
  const text = joinConllu(entries);
  const stem = name.replace(GZIP_SUFFIX, "").replace(/\.\w+$/, "") || "treebank";
  const suffix = /\.(conllup|cupt)(?=(\.gz)?$)/i.exec(name)?.[0] ?? ".conllu";
  downloadText(hasCrlf ? text.replaceAll("\n", "\r\n") : text, stem + suffix);
}

/** @param {Entry} entry */
export function hasUnknownSource(entry) {
  return entry.isAnnotated && !entry.status;
}

/**
 * Return the largest sentence id that is a safe integer, or 0 if there is none.
 * @param {Entry[]} entries
 */
function findMaxNumericId(entries) {
  return entries.reduce((maxId, { id }) => (/^\d{1,15}$/.test(id) ? Math.max(maxId, Number(id)) : maxId), 0);
}

/**
 * Add the sentences of `text`, and move the cursor to the first of them. Returns false if the user cancels.
 * @param {Session} session
 * @param {string} text
 * @param {string} [fileName] undefined for pasted text.
 */
async function appendText(session, text, fileName, shouldReplace = false) {
  const { treebank } = session;
  const keptEntries = shouldReplace ? [] : treebank.entries;
  const newEntries = await session.postRequest("import", {
    text: await encodeString(text),
    name: fileName,
    input: getElement("lines").checked ? "lines" : "text",
    first_id: findMaxNumericId(keptEntries) + 1,
    has_graphs: shouldReplace || treebank.hasGraphs,
  });
  const sourceName = fileName ?? "The text";
  if (!newEntries.length) throw new Error(`${sourceName} has no sentences.`);
  const entries = await mergeEntries(session, keptEntries, newEntries, sourceName);
  if (!entries) return false;
  const fileFields = { name: treebank.store.name ?? fileName, hasCrlf: /^[^\n]*\r\n/.test(text) };
  treebank.applyChanges({ entries, ...(fileName && !keptEntries.length && fileFields) }, session.cursor);
  session.sentenceIndex = keptEntries.length;
  return true;
}

/** @param {Session} session */
async function openImportedEntries(session) {
  await session.renderSentence({ sentenceIndex: session.sentenceIndex, wordId: 1 });
  await promptForAnnotationSource(session);
}

/**
 * Read a UTF-8 file, decompressing it if its name ends in `.gz` (case-insensitive).
 * @param {File} file
 */
async function readFileText(file) {
  const isGzip = GZIP_SUFFIX.test(file.name);
  const stream = isGzip ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream();
  const bytes = await new Response(stream).arrayBuffer().catch(() => {
    throw new Error(`${file.name}: ${isGzip ? "not a complete gzip file" : "cannot be read"}`);
  });
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true });
    let text = "";
    for (let start = 0; start < bytes.byteLength; start += DECODING_SLICE_BYTES) {
      if (start) await sleep(0);
      text += decoder.decode(bytes.slice(start, start + DECODING_SLICE_BYTES), { stream: true });
    }
    return text + decoder.decode();
  } catch {
    const lineNumber = new TextDecoder()
      .decode(bytes)
      .split("\ufffd", 1)[0]
      .split(/\r\n?|\n/).length;
    throw new Error(`${file.name}:${lineNumber}: not valid UTF-8; save it as UTF-8`);
  }
}
