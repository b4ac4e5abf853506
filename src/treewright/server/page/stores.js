// Persistent storage for the treebank. A save fails if the stored revision changed since this page read it.

import { joinConllu, sendRequest } from "./api.js";

/** @import { Entry, Store, Version } from "./types.js" */
/** @typedef {{ start: number, removedCount: number, entries: Entry[] }} Splice */

// Existing browser data is stored under these names, so they must not change.
const DATABASE_NAME = "treewright";
const OBJECT_STORE_NAME = "work";
const VERSION_KEY = "work";
const REVISION_KEY = "revision";
/** The keys of the journal are revision numbers. */
const JOURNAL_KEY_RANGE = IDBKeyRange.bound(0, Infinity);
/** A snapshot has its first batch of entries under `VERSION_KEY`, and each later one under `[startIndex]`. */
const BATCH_KEY_RANGE = IDBKeyRange.bound([0], [Infinity]);
const BATCH_SIZE = 1000;

const CONFLICT_STATUS = 409;

/**
 * The file of `serve --file`. A save sends only the range of sentences that changed.
 * @implements {Store}
 */
export class FileStore {
  savedLabel = "Saved";
  /** @type {string} */
  #revision;
  /** @type {Entry[]} */
  #savedEntries;
  /**
   * The content of each failed save. The server may have written it, and stopped before it responded.
   * @type {Set<Entry[]>}
   */
  #unconfirmedSaves = new Set();

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  async loadVersion() {
    const { revision, entries } = await sendRequest("GET", "file");
    this.#confirmContent(revision, entries);
    return { name: this.name, entries };
  }

  /** @param {Version} version */
  async saveVersion({ entries }) {
    try {
      await this.#sendSplice(entries);
    } catch (error) {
      if (error.cause !== CONFLICT_STATUS || !(await this.#confirmFailedSave())) throw error;
      await this.#sendSplice(entries);
    }
  }

  /** @param {Entry[]} entries */
  async #sendSplice(entries) {
    const splice = computeSplice(this.#savedEntries, entries);
    try {
      const { revision } = await sendRequest("PATCH", "file", {
        revision: this.#revision,
        start: splice.start,
        n_removed: splice.removedCount,
        conllu: joinConllu(splice.entries),
      });
      this.#confirmContent(revision, entries);
    } catch (error) {
      if (error.cause !== CONFLICT_STATUS) this.#unconfirmedSaves.add(entries);
      throw error;
    }
  }

  /** Return whether the file has the content of a failed save. If so, later saves continue from it. */
  async #confirmFailedSave() {
    if (!this.#unconfirmedSaves.size) return false;
    const { revision, entries } = await sendRequest("GET", "file");
    const fileText = joinConllu(entries);
    const savedEntries = [...this.#unconfirmedSaves].find((candidate) => joinConllu(candidate) === fileText);
    if (savedEntries) this.#confirmContent(revision, savedEntries);
    return Boolean(savedEntries);
  }

  /**
   * @param {string} revision
   * @param {Entry[]} entries
   */
  #confirmContent(revision, entries) {
    this.#revision = revision;
    this.#savedEntries = entries;
    this.#unconfirmedSaves.clear();
  }
}

/**
 * Browser storage in IndexedDB, because a treebank can exceed the localStorage quota of a few megabytes.
 * It contains a snapshot and a journal of later splices, so that an edit does not copy the entire treebank.
 * @implements {Store}
 */
export class BrowserStore {
  savedLabel = "Kept in this browser";
  /** @type {IDBDatabase} */
  #database;
  /** @type {number} */
  #revision;
  /** @type {Version} */
  #savedVersion;
  /** @type {Splice[]} */
  #journal;

  async loadVersion() {
    const openRequest = indexedDB.open(DATABASE_NAME);
    openRequest.onupgradeneeded = () => openRequest.result.createObjectStore(OBJECT_STORE_NAME);
    this.#database = await awaitRequest(openRequest);
    const objectStore = this.#database.transaction(OBJECT_STORE_NAME).objectStore(OBJECT_STORE_NAME);
    const [revision, snapshot, batchKeys, journal] = await Promise.all([
      awaitRequest(objectStore.get(REVISION_KEY)),
      awaitRequest(objectStore.get(VERSION_KEY)),
      awaitRequest(objectStore.getAllKeys(BATCH_KEY_RANGE)),
      awaitRequest(objectStore.getAll(JOURNAL_KEY_RANGE)),
    ]);
    for (const key of batchKeys) snapshot.entries.push(...(await awaitRequest(objectStore.get(key))));
    this.#revision = revision ?? 0;
    this.#savedVersion = snapshot ?? { name: "", entries: [] };
    this.#journal = journal;
    for (const { start, removedCount, entries } of this.#journal) {
      this.#savedVersion.entries.splice(start, removedCount, ...entries);
    }
    return this.#savedVersion;
  }

  /** @param {Version} version */
  async saveVersion(version) {
    const transaction = this.#database.transaction(OBJECT_STORE_NAME, "readwrite");
    const objectStore = transaction.objectStore(OBJECT_STORE_NAME);
    const storedRevision = (await awaitRequest(objectStore.get(REVISION_KEY))) ?? 0;
    if (storedRevision !== this.#revision) {
      throw new Error("another tab has modified the treebank stored in this browser");
    }
    const splice = computeSplice(this.#savedVersion.entries, version.entries);
    const journal = [...this.#journal, splice];
    const journalSize = journal.reduce((size, { entries }) => size + 1 + entries.length, 0);
    // The other fields of a version change only if all entries are replaced, which exceeds this limit.
    const needsSnapshot = journalSize > version.entries.length || splice.entries.length > BATCH_SIZE;
    objectStore.put(this.#revision + 1, REVISION_KEY);
    if (needsSnapshot) {
      objectStore.delete(JOURNAL_KEY_RANGE);
      objectStore.delete(BATCH_KEY_RANGE);
      objectStore.put({ ...version, entries: version.entries.slice(0, BATCH_SIZE) }, VERSION_KEY);
      putBatches(objectStore, version.entries, BATCH_SIZE);
    } else {
      objectStore.put(splice, this.#revision + 1);
    }
    await awaitTransaction(transaction);
    this.#revision++;
    this.#savedVersion = version;
    this.#journal = needsSnapshot ? [] : journal;
  }
}

/**
 * Store the entries from index `start` in the current transaction. Each batch is cloned in a separate task.
 * @param {IDBObjectStore} objectStore
 * @param {Entry[]} entries
 * @param {number} start
 */
function putBatches(objectStore, entries, start) {
  if (start >= entries.length) return;
  const request = objectStore.put(entries.slice(start, start + BATCH_SIZE), [start]);
  request.onsuccess = () => putBatches(objectStore, entries, start + BATCH_SIZE);
}

/**
 * Return the shortest splice that turns `oldEntries` into `newEntries`.
 * @param {Entry[]} oldEntries
 * @param {Entry[]} newEntries
 * @returns {Splice}
 */
function computeSplice(oldEntries, newEntries) {
  const minLength = Math.min(oldEntries.length, newEntries.length);
  let start = 0;
  while (start < minLength && oldEntries[start] === newEntries[start]) start++;
  let suffixLength = 0;
  while (
    start + suffixLength < minLength &&
    oldEntries.at(-1 - suffixLength) === newEntries.at(-1 - suffixLength)
  ) {
    suffixLength++;
  }
  return {
    start,
    removedCount: oldEntries.length - start - suffixLength,
    entries: newEntries.slice(start, newEntries.length - suffixLength),
  };
}

/** @param {IDBTransaction} transaction */
function awaitTransaction(transaction) {
  return new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => {
      const isFull = transaction.error?.name === "QuotaExceededError";
      reject(isFull ? new Error("the browser's storage is full") : transaction.error);
    };
  });
}

/**
 * Wrap an IndexedDB request in a promise.
 * @template Result
 * @param {IDBRequest<Result>} request
 * @returns {Promise<Result>}
 */
function awaitRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
