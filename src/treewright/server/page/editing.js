// Edits of the open sentence, with undo and redo. These functions must be called from a queued task.

import { joinConllu } from "./api.js";
import { askQuestion, repeatDialog } from "./dialogs.js";
import { getElement, hideNotice, showNotice } from "./dom.js";
import { confirmUnknownLabels, getParagraphContext, listUsedIds } from "./edit_context.js";
import { promptForAnnotationSource } from "./import_export.js";

/** @import { Session } from "./session.js" */
/** @import { Entry, NodeId } from "./types.js" */

/**
 * Edit the open sentence, and throw if the server rejects the edit. If the sentence is done, first ask to
 * reopen it, unless `allowsDone` is set.
 * @param {Session} session
 * @param {string} action A value of the server's `EditAction` enum.
 * @param {NodeId} nodeId
 */
export async function applyEdit(
  session,
  action,
  nodeId = session.wordId,
  value = "",
  { allowsDone = false } = {},
) {
  const { treebank, sentenceIndex } = session;
  const wordId = typeof nodeId === "number" ? nodeId : session.wordId;
  hideNotice();
  try {
    if (!(await promptForAnnotationSource(session))) return;
    const entryCount = action === "join_sentences" ? 2 : 1;
    const oldEntries = treebank.entries.slice(sentenceIndex, sentenceIndex + entryCount);
    const inputEntries = allowsDone ? oldEntries : await promptToReopen(session, oldEntries);
    if (!inputEntries) return;
    const { entries, views, notes, unknownLabels } = await session.postRequest("edit", {
      conllu: joinConllu(inputEntries),
      action,
      word: wordId,
      node: nodeId === wordId ? "" : nodeId,
      value,
      used_ids: action === "split_sentence" ? listUsedIds(treebank.entries, oldEntries[0]) : [],
      context: getParagraphContext(treebank.entries, sentenceIndex),
    });
    await confirmUnknownLabels(treebank.entries, unknownLabels);
    entries.forEach((entry, index) => session.cacheView(entry, views[index]));
    if (joinConllu(entries) !== joinConllu(oldEntries)) {
      treebank.applyChanges(
        { entries: treebank.entries.toSpliced(sentenceIndex, oldEntries.length, ...entries) },
        { sentenceIndex, wordId },
      );
    }
    if (notes.length) showNotice(notes.join(" "));
  } catch (error) {
    throw new Error(`Nothing was changed: ${error.message}`);
  } finally {
    await session.renderSentence(session.cursor, session.currentView);
  }
}

/**
 * Mark a draft as done and open the next draft, or reopen a done sentence.
 * @param {Session} session
 */
export async function toggleDone(session) {
  await applyEdit(session, session.entry.status === "done" ? "reopen" : "done", 1, "", { allowsDone: true });
  const nextIndex = session.treebank.entries.findIndex(
    (entry, index) => index > session.sentenceIndex && entry.status !== "done",
  );
  if (session.entry.status === "done" && nextIndex >= 0) {
    await session.renderSentence({ sentenceIndex: nextIndex, wordId: 1 });
  }
}

/**
 * Ask for the parts of the selected word, until the server accepts them or the user cancels.
 * @param {Session} session
 */
export async function splitWord(session) {
  const { wordId } = session;
  const { form } = session.currentView.words[wordId - 1];
  const input = getElement("word-parts");
  const dialog = getElement("split-dialog");
  const [tokensButton, contractionButton] = dialog.querySelectorAll("button");
  // Enter activates the primary button. Only the words of a contraction may differ from the form.
  const updateButtons = () => {
    tokensButton.disabled = input.value.normalize().replace(/\s/g, "") !== form.replace(/\s/g, "");
    tokensButton.classList.toggle("primary", !tokensButton.disabled);
    contractionButton.classList.toggle("primary", tokensButton.disabled);
  };
  input.value = form;
  input.oninput = updateButtons;
  input.onkeypress = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    input.form.requestSubmit(dialog.querySelector("button.primary"));
  };
  updateButtons();
  await repeatDialog(dialog, (action) => applyEdit(session, action, wordId, input.value));
}

/**
 * Undo or redo one edit and restore its cursor.
 * @param {Session} session
 * @param {"undo" | "redo"} direction
 */
export async function applyHistoryStep(session, direction) {
  hideNotice();
  const cursor = session.treebank[direction]();
  const previousView = cursor.sentenceIndex === session.sentenceIndex ? session.currentView : null;
  await session.renderSentence(cursor, previousView);
}

/**
 * Return `entries` with the done ones reopened, or null if the user declines. The treebank is not modified.
 * @param {Session} session
 * @param {Entry[]} entries
 */
async function promptToReopen(session, entries) {
  if (entries.every((entry) => entry.status !== "done")) return entries;
  const subject = entries[0].status === "done" ? "This sentence" : "The next sentence";
  const answer = await askQuestion(`${subject} is done. Reopen it?`, "", {
    reopen: ["Reopen and edit", "It becomes a draft until you mark it done again."],
  });
  if (!answer) return null;
  return Promise.all(
    entries.map(async (entry, index) => {
      if (entry.status !== "done") return entry;
      const context = getParagraphContext(session.treebank.entries, session.sentenceIndex + index);
      return (await session.postRequest("edit", { conllu: entry.conllu, action: "reopen", context }))
        .entries[0];
    }),
  );
}
