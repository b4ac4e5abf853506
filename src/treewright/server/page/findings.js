// The findings of `check`: those of the open sentence, and a list of those of the treebank.

import { ConnectionError, encodeArray } from "./api.js";
import { createElement, formatCount, getElement, showError } from "./dom.js";

/** @import { Session } from "./session.js" */
/** @import { Entry, Finding, ListFilter, SentenceView } from "./types.js" */

// A sentence is checked after a pause, so that the check does not compete with the next correction.
const CHECK_DELAY_MS = 400;
const MIN_SENTENCE_SCORE = 0.5;
const MAX_RECHECKED_ENTRY_COUNT = 20;
const MAX_VALUE_COUNT = 20;
// A feature or a label with a subtype, in any column but the last, which is MISC.
const VALUE_PATTERN = /(?<=[\t|])([A-Z][\w[\]]*=[\w,]+|[a-z]+:[a-z]+)(?=(\|[^\t\n]*)?\t)/g;

/**
 * Keyed by view, because the views are discarded when the user selects another language.
 * @type {WeakMap<SentenceView, Finding[]>}
 */
const findingsByView = new WeakMap();

/** @type {number | undefined} */
let checkTimer;

/** @implements {ListFilter} */
class TreebankCheck {
  /** @type {WeakMap<Entry, Finding[]>} */
  findingsByEntry = new WeakMap();
  /** Describes the running request. It is empty if the check has ended. */
  activity = "checking…";
  warning = "";
  abortController = new AbortController();

  /** @param {Entry[]} entries */
  listRows(entries) {
    const rows = entries.flatMap((entry, sentenceIndex) =>
      (this.findingsByEntry.get(entry) ?? []).map((finding) => createRow(finding, sentenceIndex)),
    );
    rows.sort((left, right) => right.key.score - left.key.score);
    const errorCount = rows.filter((row) => row.key.score === 1).length;
    const uncheckedCount = this.listUncheckedEntries(entries).length;
    const summaryParts = [
      (rows.length || (!this.activity && uncheckedCount < entries.length)) &&
        formatCount(errorCount, "error"),
      rows.length > errorCount && formatCount(rows.length - errorCount, "possible error"),
      this.activity || (uncheckedCount && `${formatCount(uncheckedCount, "sentence")} not checked`),
    ];
    return { rows, summary: summaryParts.filter(Boolean).join(", "), warning: this.warning };
  }

  /** @param {Entry[]} entries */
  listUncheckedEntries(entries) {
    return entries.filter((entry) => !this.findingsByEntry.has(entry));
  }

  /**
   * @param {Entry[]} entries
   * @param {Finding[]} findings
   */
  storeFindings(entries, findings) {
    for (const entry of entries) this.findingsByEntry.set(entry, []);
    for (const finding of findings) this.findingsByEntry.get(entries[finding.index]).push(finding);
  }

  onRemove() {
    this.abortController.abort();
  }
}

/**
 * List the findings of the treebank. The checks without the model run first, because they are much faster.
 * @param {Session} session
 */
export async function checkTreebank(session) {
  const check = new TreebankCheck();
  const { signal } = check.abortController;
  const { entries } = session.treebank;
  getElement("search-input").value = "";
  session.sentenceList.setFilter(check);
  session.onRender();
  try {
    const sentences = await encodeArray(entries.map((entry) => entry.conllu));
    for (const usesModel of [false, true]) {
      const { findings, warning } = await session.postRequest(
        "check",
        { sentences, use_model: usesModel },
        signal,
      );
      check.storeFindings(entries, findings);
      Object.assign(check, { warning, activity: usesModel ? "" : "checking with the model…" });
      session.renderList();
      updateFindings(session);
    }
  } catch (error) {
    Object.assign(check, { warning: `The check is incomplete: ${error.message}`, activity: "" });
    session.renderList();
    if (error instanceof ConnectionError)
      window.addEventListener("reconnect", () => checkTreebank(session), { signal });
  }
}

/**
 * Show the findings of the open sentence, and schedule a check of the sentences that have changed.
 * @param {Session} session
 */
export function updateFindings(session) {
  clearTimeout(checkTimer);
  const findings = renderFindings(session);
  const check = getTreebankCheck(session);
  const changedEntries = check?.listUncheckedEntries(session.treebank.entries) ?? [];
  const isRecheck = changedEntries.length > 0 && changedEntries.length <= MAX_RECHECKED_ENTRY_COUNT;
  if (!isRecheck && (findings || !session.currentView)) return;
  const { entry, currentView } = session;
  checkTimer = setTimeout(async () => {
    try {
      const newFindings = await checkEntries(session, isRecheck ? changedEntries : [entry]);
      // The results of the entire treebank also have the inconsistencies, so they must not be replaced.
      if (!isRecheck) findingsByView.set(currentView, newFindings.filter(isLikely));
      else if (!changedEntries.some((item) => check.findingsByEntry.has(item))) {
        check.storeFindings(changedEntries, newFindings);
        session.renderList();
      }
      updateFindings(session);
    } catch (error) {
      if (!(error instanceof ConnectionError)) showError(error);
    }
  }, CHECK_DELAY_MS);
}

/** @param {Finding} finding */
function isLikely({ score }) {
  return score >= MIN_SENTENCE_SCORE;
}

/** @param {Session} session */
function getTreebankCheck({ sentenceList: { filter } }) {
  return filter instanceof TreebankCheck ? filter : null;
}

/**
 * Check a few entries. A value that UD lacks is an error only if it is also rare in the other entries.
 * @param {Session} session
 * @param {Entry[]} entries
 */
async function checkEntries(session, entries) {
  const sentences = entries.map((entry) => entry.conllu);
  const { findings } = await session.postRequest("check", { sentences });
  if (!findings.some(({ category }) => category === "unknown")) return findings;
  const otherEntries = session.treebank.entries.filter((entry) => !entries.includes(entry));
  const counts = [...new Set(sentences.join("").match(VALUE_PATTERN))].map((value) => [
    value,
    countValue(otherEntries, value),
  ]);
  return (await session.postRequest("check", { sentences, value_counts: Object.fromEntries(counts) }))
    .findings;
}

/**
 * Count the occurrences of a feature or label. Counting stops at `MAX_VALUE_COUNT`.
 * @param {Entry[]} entries
 * @param {string} value
 */
function countValue(entries, value) {
  let count = 0;
  for (const { conllu } of entries) {
    if (conllu.includes(value))
      count += conllu.match(VALUE_PATTERN)?.filter((item) => item === value).length ?? 0;
    if (count >= MAX_VALUE_COUNT) break;
  }
  return count;
}

/**
 * Render the findings of the open sentence, and return them. The result is nullish if it is unchecked.
 * @param {Session} session
 */
function renderFindings(session) {
  const { entry, currentView } = session;
  const findings =
    currentView && (getTreebankCheck(session)?.findingsByEntry.get(entry) ?? findingsByView.get(currentView));
  const items = (findings ?? []).map((finding) => {
    const onclick = () => session.enqueueWordCommand(() => session.selectWord(finding.word));
    return createElement("li", { onclick }, createBadge(finding), ...describeFinding(finding));
  });
  getElement("findings").replaceChildren(...items);
  getElement("findings").ariaBusy = String(!findings);
  const flaggedIds = (findings ?? []).filter(isLikely).map((finding) => String(finding.word));
  session.treeView.markNodes("flagged", flaggedIds);
  return findings;
}

/**
 * @param {Finding} finding
 * @param {number} sentenceIndex
 */
function createRow(finding, sentenceIndex) {
  const render = () => ({ content: describeFinding(finding), badge: createBadge(finding) });
  return { key: finding, sentenceIndex, wordId: finding.word, render };
}

/** @param {Finding} finding */
function describeFinding({ form, reason, suggestion }) {
  const cells = Object.entries(suggestion).map(([name, value]) => `${name.toUpperCase()} ${value}`);
  return [createElement("bdi", {}, form), ` ${reason}`, cells.length ? ` → ${cells.join(" ")}` : ""];
}

/** @param {Finding} finding */
function createBadge({ score, category }) {
  const className = `badge ${score === 1 ? "error" : "doubtful"}`;
  return createElement(
    "span",
    { className, title: category },
    score === 1 ? "error" : `${Math.floor(100 * score)}%`,
  );
}
