// The parser's uncertainty about each draft. It is computed in the background and is not stored in the file.

import { encodeArray, joinConllu } from "./api.js";
import { listPendingEntries } from "./background_parsing.js";
import { getElement, showError, showNotice } from "./dom.js";

/** @import { Session } from "./session.js" */
/** @import { Entry, SentenceView } from "./types.js" */

const BATCH_SIZE = 40;
// Done sentences are not parsed, so their batches can be larger.
const DONE_BATCH_SIZE = 200;

/** @type {Promise<void> | null} */
let inFlightBatch = null;

/**
 * The texts of the drafts that `openLeastCertainDraft` has opened. Unlike its entry, a text outlives an edit.
 * @type {Set<string>}
 */
const visitedTexts = new Set();

/** @type {{ view: SentenceView, wordId: number } | null} */
let lastSelectedArc = null;

/**
 * Score all unscored drafts, one batch at a time. The returned promise covers only the in-flight batch.
 * @param {Session} session
 */
export function scorePendingDrafts(session) {
  const pendingDrafts = inFlightBatch ? [] : listUnscoredDrafts(session);
  if (!pendingDrafts.length) return inFlightBatch;
  getElement("activity").textContent = `${pendingDrafts.length.toLocaleString("en")} to score`;
  inFlightBatch = scoreEntries(session, pendingDrafts.slice(0, BATCH_SIZE))
    .finally(() => {
      inFlightBatch = null;
      getElement("activity").textContent = "";
    })
    .then(() => {
      session.renderList();
      scorePendingDrafts(session);
    })
    .catch(showError);
  return inFlightBatch;
}

/**
 * Open the draft that `treewright select` ranks first, among those that this command has not opened yet.
 * @param {Session} session
 */
export async function openLeastCertainDraft(session) {
  await scorePendingDrafts(session);
  const { entries } = session.treebank;
  const drafts = entries.filter((entry) => entry.status === "draft");
  const scoredDrafts = drafts.filter((entry) => session.uncertaintyByEntry.has(entry));
  if (!scoredDrafts.length) {
    const isParsing = listPendingEntries(session).length > 0;
    if (drafts.length && !isParsing) return showNotice("The drafts have not been scored yet.");
    return showNotice(isParsing ? "The sentences are still being parsed." : "There are no more drafts.");
  }
  const rankedDrafts = await rankDrafts(session, scoredDrafts, visitedTexts.size + 1);
  if (rankedDrafts.every((entry) => visitedTexts.has(entry.text))) visitedTexts.clear();
  const nextDraft = rankedDrafts.find((entry) => !visitedTexts.has(entry.text));
  visitedTexts.add(nextDraft.text);
  await session.renderSentence({ sentenceIndex: entries.indexOf(nextDraft), wordId: 1 });
  selectArc(session, rankUnconfirmedWords(session.currentView)[0] ?? 1);
  if (scoredDrafts.length < drafts.length) {
    showNotice("This is the least certain draft so far: other drafts are still being scored.");
  }
}

/**
 * Select the word with the least confident unconfirmed arc. A repeated call selects the next one.
 * @param {Session} session
 */
export function selectLeastConfidentArc(session) {
  const wordIds = rankUnconfirmedWords(session.currentView);
  if (!wordIds.length) return showNotice("This sentence has no unconfirmed arc.");
  const isRepeated =
    lastSelectedArc?.view === session.currentView && lastSelectedArc.wordId === session.wordId;
  selectArc(session, wordIds[isRepeated ? (wordIds.indexOf(session.wordId) + 1) % wordIds.length : 0]);
}

/**
 * @param {Session} session
 * @param {number} wordId
 */
function selectArc(session, wordId) {
  session.selectWord(wordId);
  lastSelectedArc = { view: session.currentView, wordId };
}

/**
 * Return the best `count` of `drafts`. The ranking also needs the forms of the done sentences.
 * @param {Session} session
 * @param {Entry[]} drafts
 * @param {number} count
 */
async function rankDrafts(session, drafts, count) {
  const { treebank, uncertaintyByEntry } = session;
  const doneEntries = treebank.entries.filter((entry) => entry.status === "done");
  const unscoredEntries = doneEntries.filter((entry) => !uncertaintyByEntry.has(entry));
  while (unscoredEntries.length) await scoreEntries(session, unscoredEntries.splice(0, DONE_BATCH_SIZE));
  const indices = await session.postRequest("select", {
    drafts: await encodeArray(drafts.map((entry) => uncertaintyByEntry.get(entry).profile)),
    done_forms: await encodeArray(doneEntries.map((entry) => uncertaintyByEntry.get(entry).profile[0])),
    count,
  });
  return indices.map((index) => drafts[index]);
}

/**
 * @param {Session} session
 * @param {Entry[]} entries
 */
async function scoreEntries(session, entries) {
  const { uncertaintyByEntry } = session;
  const scores = await session.postRequest("uncertainties", { conllu: joinConllu(entries) });
  entries.forEach((entry, index) => uncertaintyByEntry.set(entry, scores[index]));
}

/**
 * Return the ids of the words whose head or label is predicted, by ascending confidence.
 * @param {SentenceView} view
 */
function rankUnconfirmedWords({ words }) {
  return words
    .map((word, index) => ({ ...word, id: index + 1 }))
    .filter(
      ({ confidence, pinned }) =>
        confidence !== null && !(pinned.includes("head") && pinned.includes("deprel")),
    )
    .sort((left, right) => left.confidence - right.confidence)
    .map((word) => word.id);
}

/** @param {Session} session */
function listUnscoredDrafts({ treebank, uncertaintyByEntry }) {
  return treebank.entries.filter(
    (entry) => entry.status === "draft" && entry.isFinished && !uncertaintyByEntry.has(entry),
  );
}
