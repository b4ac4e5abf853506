// Parsing of the sentences that have no tree. The requests bypass the task queue, so editing continues.

import { ConnectionError } from "./api.js";
import { getElement, showError } from "./dom.js";
import { hasUnknownSource } from "./import_export.js";

/** @import { Session } from "./session.js" */
/** @import { Entry } from "./types.js" */

const BATCH_SIZE = 100;

/**
 * The result for each entry that was sent, for reuse after an undo. A final entry maps to itself.
 * @type {WeakMap<Entry, Entry>}
 */
const resultByEntry = new WeakMap();

let isParsing = false;

/**
 * Parse until no entry is pending. After a `ConnectionError`, the next call continues.
 * @param {Session} session
 */
export async function parsePendingEntries(session) {
  if (isParsing) return;
  isParsing = true;
  try {
    for (let entries; (entries = listPendingEntries(session)).length;) {
      getElement("parsing").textContent = `${entries.length.toLocaleString("en")} to parse`;
      await parseBatch(session, entries.filter((entry) => !resultByEntry.has(entry)).slice(0, BATCH_SIZE));
      await session.enqueueTask(() => session.replaceEntries(resultByEntry));
    }
    getElement("parsing").textContent = "";
  } catch (error) {
    showError(error);
  } finally {
    isParsing = false;
  }
}

/** @param {Session} session */
export function listPendingEntries({ treebank }) {
  return treebank.entries.filter(
    (entry) => !entry.isFinished && !hasUnknownSource(entry) && resultByEntry.get(entry) !== entry,
  );
}

/**
 * Store the results of `batch`. A rejected batch is bisected, so that only the invalid entry stays unparsed.
 * @param {Session} session
 * @param {Entry[]} batch
 */
async function parseBatch(session, batch) {
  if (!batch.length) return;
  try {
    for (const [entry, result] of await session.requestReplacements("complete", batch)) {
      resultByEntry.set(entry, result).set(result, result);
    }
  } catch (error) {
    if (error instanceof ConnectionError) throw error;
    if (batch.length === 1) {
      resultByEntry.set(batch[0], batch[0]);
      showError(error);
      return;
    }
    const middleIndex = Math.floor(batch.length / 2);
    await parseBatch(session, batch.slice(0, middleIndex));
    await parseBatch(session, batch.slice(middleIndex));
  }
}
