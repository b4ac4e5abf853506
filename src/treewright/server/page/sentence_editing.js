// Edits of a sentence's comments, and its deletion. These functions must be called from a queued task.

import { joinConllu } from "./api.js";
import { askQuestion, repeatDialog } from "./dialogs.js";
import { getElement, showNotice } from "./dom.js";

/** @import { Session } from "./session.js" */

/** @param {Session} session */
export function editComments(session) {
  const textArea = getElement("comments-text");
  textArea.value = session.currentView.comments.map((line) => `${line}\n`).join("");
  textArea.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) textArea.form.querySelector("button").click();
  };
  return repeatDialog(getElement("comments-dialog"), () => editSentence(session, "comments", textArea.value));
}

/** @param {Session} session */
export async function deleteSentence(session) {
  const { text, status } = session.entry;
  const answer = await askQuestion(`Delete this ${status === "done" ? "done " : ""}sentence?`, text, {
    delete: ["Delete", "Undo restores it until you close or reload the page."],
  });
  if (!answer) return;
  await editSentence(session, "delete");
  showNotice("The sentence was deleted.");
}

/**
 * Send the open sentence with its neighbours, because the edit can move a paragraph boundary.
 * @param {Session} session
 * @param {"comments" | "delete"} action
 */
async function editSentence(session, action, value = "") {
  const { treebank, sentenceIndex } = session;
  const start = Math.max(sentenceIndex - 1, 0);
  const oldEntries = treebank.entries.slice(start, sentenceIndex + 2);
  const results = await session.postRequest("sentence", {
    conllu: joinConllu(oldEntries),
    index: sentenceIndex - start,
    action,
    value,
    used_ids: treebank.entries.map((entry) => entry.id).filter((id) => id && value.includes(id)),
  });
  if (joinConllu(results) === joinConllu(oldEntries)) return;
  // An unchanged entry keeps its identity, on which the caches depend.
  const entries = results.map(
    (result) => oldEntries.find(({ conllu }) => conllu === result.conllu) ?? result,
  );
  treebank.applyChanges(
    { entries: treebank.entries.toSpliced(start, oldEntries.length, ...entries) },
    session.cursor,
  );
  await session.renderSentence({ sentenceIndex, wordId: action === "delete" ? 1 : session.wordId });
}
