// What an edit needs to know about the rest of the treebank, which the server does not hold.

import { askQuestion } from "./dialogs.js";

/** @import { Entry } from "./types.js" */

const CONTEXT_SENTENCE_COUNT = 2;
const MAX_CONTEXT_LENGTH = 200;
const PARAGRAPH_START = /^# *new(par|doc)\b/m;

/**
 * Return the text before and after a sentence in its paragraph. It determines the language of a short sentence.
 * @param {Entry[]} entries
 * @param {number} index
 */
export function getParagraphContext(entries, index) {
  /** @param {number} index */
  const continuesParagraph = (index) =>
    index > 0 && index < entries.length && !PARAGRAPH_START.test(entries[index].conllu);
  let [start, end] = [index, index + 1];
  while (index - start < CONTEXT_SENTENCE_COUNT && continuesParagraph(start)) start--;
  while (end - index <= CONTEXT_SENTENCE_COUNT && continuesParagraph(end)) end++;
  // Spreading yields code points, so that no surrogate pair is cut.
  const [before, after] = [entries.slice(start, index), entries.slice(index + 1, end)].map((neighbours) => [
    ...neighbours.map(({ text }) => text).join(" "),
  ]);
  return [before.slice(-MAX_CONTEXT_LENGTH).join(""), after.slice(0, MAX_CONTEXT_LENGTH).join("")];
}

/**
 * Return the ids in use that the second part of a split sentence could otherwise get.
 * @param {Entry[]} entries
 * @param {Entry} splitEntry
 */
export function listUsedIds(entries, splitEntry) {
  return entries
    .map((entry) => entry.id)
    .filter((id) => id && (id.startsWith(`${splitEntry.id}-`) || splitEntry.conllu.includes(`= ${id}\n`)));
}

/**
 * Ask about the relations and features that the treebank does not use yet, and throw if the user declines.
 * @param {Entry[]} entries
 * @param {Record<string, string | null>} suggestionByLabel The labels that neither UD nor the model has.
 */
export async function confirmUnknownLabels(entries, suggestionByLabel) {
  for (const [label, suggestion] of Object.entries(suggestionByLabel)) {
    const pattern = new RegExp(`([\\t|]|\\d:)${label.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}[\\t|]`);
    if (entries.some(({ conllu }) => pattern.test(conllu))) continue;
    const hint = suggestion ? ` Did you mean ${suggestion}?` : "";
    const answer = await askQuestion(`Use ${label}?`, `It is not in UD, the model or this treebank.${hint}`, {
      correct: ["Correct it", "Nothing is changed."],
      use: ["Use it", "You are not asked again while the treebank has it."],
    });
    if (answer !== "use") throw new Error(`${label} is unknown.${hint}`);
  }
}
