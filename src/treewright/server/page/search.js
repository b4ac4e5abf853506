// The Find box. The server searches one batch of sentences at a time, and an edited sentence again.

import { ConnectionError, joinConllu } from "./api.js";
import { createElement, formatCount, getElement, hideNotice } from "./dom.js";

/** @import { Session } from "./session.js" */
/** @import { Entry, ListFilter, ListRow, SentenceMatches } from "./types.js" */

const BATCH_SIZE = 200;
// A row shows two lines, so the text before its first match is truncated.
const LEFT_CONTEXT_PATTERN = /^.{8,}\s(?=.{12,}$)/su;

/** @implements {ListFilter} */
class Search {
  /** @type {WeakMap<Entry, SentenceMatches | null>} */
  matchesByEntry = new WeakMap();
  /** @type {Promise<boolean> | null} */
  #inFlightBatch = null;
  #warning = "";
  #hasFailed = false;

  /**
   * @param {Session} session
   * @param {string} query
   */
  constructor(session, query) {
    this.session = session;
    this.query = query;
  }

  /** @param {Entry[]} entries */
  listRows(entries) {
    const referencedIndices = findReferencedIndices(entries, this.query);
    const matchingIndices = [...entries.keys()].filter((index) => this.matchesByEntry.get(entries[index]));
    const rows = [...new Set([...referencedIndices, ...matchingIndices])].map((index) =>
      createRow(index, this.matchesByEntry.get(entries[index])),
    );
    const matchCount = matchingIndices.reduce(
      (sum, index) => sum + this.matchesByEntry.get(entries[index]).count,
      0,
    );
    const summaryParts = [
      referencedIndices.length && `${formatCount(referencedIndices.length, "sentence")} by id or row`,
      matchCount &&
        `${formatCount(matchCount, "match", "matches")} in ${formatCount(matchingIndices.length, "sentence")}`,
      this.#listPendingEntries().length && "searching…",
      this.#hasFailed && "search failed",
    ];
    return { rows, summary: summaryParts.filter(Boolean).join(", ") || "No matches", warning: this.#warning };
  }

  /** Search the next batch, or wait for the one in flight. Resolves to false if there is nothing to search. */
  searchNextBatch() {
    this.#inFlightBatch ??= this.#searchBatch(this.#listPendingEntries().slice(0, BATCH_SIZE)).finally(() => {
      this.#inFlightBatch = null;
    });
    return this.#inFlightBatch;
  }

  #listPendingEntries() {
    return this.#hasFailed
      ? []
      : this.session.treebank.entries.filter((entry) => !this.matchesByEntry.has(entry));
  }

  /** @param {Entry[]} batch */
  async #searchBatch(batch) {
    if (!batch.length) return false;
    try {
      const body = { query: this.query, conllu: joinConllu(batch) };
      const { matches, warnings } = await this.session.postRequest("find", body);
      batch.forEach((entry, index) => this.matchesByEntry.set(entry, matches[index]));
      this.#warning ||= warnings.join(". ");
    } catch (error) {
      if (error instanceof ConnectionError) throw error;
      this.#warning = error.message;
      this.#hasFailed = true;
    }
    this.session.renderList();
    markMatches(this.session);
    return true;
  }
}

/** @param {Session} session */
export function bindSearch(session) {
  const input = getElement("search-input");
  input.addEventListener("keydown", (event) => {
    const query = input.value.normalize().trim();
    if (event.isComposing) return;
    if (event.key === "Enter")
      session.enqueueCommand(() => submitQuery(session, query, event.shiftKey ? -1 : 1));
    if (event.key !== "Escape") return;
    event.preventDefault(); // The browser would clear the query.
    input.blur();
  });
  input.addEventListener("input", () => {
    if (!input.value && getSearch(session)) showAllSentences(session);
  });
}

export function focusSearchInput() {
  getElement("search-input").focus();
  getElement("search-input").select();
}

/** @param {Session} session */
export function showAllSentences(session) {
  getElement("search-input").value = "";
  session.sentenceList.setFilter(null);
  session.onRender();
}

/**
 * Mark the matches in the open sentence, and search the remaining sentences in the background.
 * @param {Session} session
 */
export async function continueSearch(session) {
  markMatches(session);
  const search = getSearch(session);
  // After a connection error, the page renders again when the server responds.
  while (search && search === getSearch(session) && (await search.searchNextBatch().catch(() => false)));
}

/**
 * Open the first result of a new query, or the next or previous result of the current query.
 * @param {Session} session
 * @param {string} query
 * @param {1 | -1} offset
 */
async function submitQuery(session, query, offset) {
  if (!query) return showAllSentences(session);
  hideNotice();
  if (query !== getSearch(session)?.query) session.sentenceList.setFilter(new Search(session, query));
  const search = getSearch(session);
  const hasResults = () => search.listRows(session.treebank.entries).rows.length > 0;
  while (!hasResults() && search === getSearch(session) && (await search.searchNextBatch()));
  if (hasResults() && search === getSearch(session))
    await session.renderSentence(session.sentenceList.moveByRow(offset));
  else session.onRender();
}

/** @param {Session} session */
function getSearch({ sentenceList: { filter } }) {
  return filter instanceof Search ? filter : null;
}

/**
 * Return the indices of the sentences whose id is `query`, whose row number it is, or whose id ends with it.
 * @param {Entry[]} entries
 * @param {string} query
 */
function findReferencedIndices(entries, query) {
  const suffixIndices = [...entries.keys()].filter((index) => entries[index].id?.endsWith(query));
  /** @param {number} index */
  const getPrefix = (index) => entries[index].id.slice(0, -query.length);
  const indices = new Set([
    ...suffixIndices.filter((index) => !getPrefix(index)),
    ...(/^[1-9]\d*$/.test(query) && Number(query) <= entries.length ? [Number(query) - 1] : []),
    ...suffixIndices.filter((index) => /[^\p{L}\d]$/u.test(getPrefix(index))),
  ]);
  // "12" finds "news-112" only if nothing fits better, and a word such as "a" never finds "wikipedia".
  return indices.size || !/\d/.test(query) ? [...indices] : suffixIndices;
}

/**
 * @param {number} sentenceIndex
 * @param {SentenceMatches | null | undefined} matches
 * @returns {ListRow}
 */
function createRow(sentenceIndex, matches) {
  const render = () => {
    if (!(matches?.fragments.length > 1)) return {};
    const [leftContext, ...fragments] = matches.fragments;
    return { content: renderFragments([leftContext.replace(LEFT_CONTEXT_PATTERN, "… "), ...fragments]) };
  };
  return { key: sentenceIndex, sentenceIndex, wordId: parseInt(matches?.nodeIds[0]) || 1, render };
}

/** @param {string[]} fragments The fragments with an odd index are matches. */
function renderFragments(fragments) {
  return fragments.map((text, index) => (index % 2 ? createElement("mark", {}, text) : text));
}

/** @param {Session} session */
function markMatches(session) {
  if (!session.currentView) return;
  const matches = getSearch(session)?.matchesByEntry.get(session.entry);
  const text = getElement("text");
  if (matches || text.querySelector("mark")) {
    text.replaceChildren(...renderFragments(matches?.fragments ?? [session.entry.text]));
  }
  session.treeView.markNodes("match", matches?.nodeIds ?? []);
}
