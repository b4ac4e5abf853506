// The questions that keep a treebank valid when sentences are appended: about repeated ids, and mixed DEPS.

import { askQuestion } from "./dialogs.js";
import { formatCount } from "./dom.js";

/** @import { Session } from "./session.js" */
/** @import { Entry } from "./types.js" */

const ID_COMMENT = /^#\s*sent_id\s*=.*$/m;

/**
 * Return `oldEntries` followed by `newEntries`, with the user's resolutions, or null if the user cancels.
 * @param {Session} session
 * @param {Entry[]} oldEntries
 * @param {Entry[]} newEntries
 * @param {string} sourceName
 */
export async function mergeEntries(session, oldEntries, newEntries, sourceName) {
  const uniqueEntries = await resolveDuplicateIds(oldEntries, newEntries, sourceName);
  return uniqueEntries && resolveMixedGraphs(session, oldEntries, uniqueEntries, sourceName);
}

/**
 * @param {Entry[]} oldEntries
 * @param {Entry[]} newEntries
 * @param {string} sourceName
 */
async function resolveDuplicateIds(oldEntries, newEntries, sourceName) {
  const usedIds = new Set(oldEntries.map((entry) => entry.id));
  const duplicates = new Set(newEntries.filter(({ id }) => id && usedIds.has(id)));
  if (!duplicates.size) return newEntries;
  const [{ id: firstId }] = duplicates;
  const answer = await askQuestion(
    "Some sentence ids are already in use",
    `${sourceName} repeats ${formatCount(duplicates.size, "id")} of the treebank, such as ${firstId}.`,
    {
      rename: ["Rename them", `The added sentences get a suffix, as in ${firstId}(2).`],
      skip: ["Skip them", "Only the sentences with new ids are added."],
    },
  );
  if (!answer) return null;
  if (answer === "skip") return newEntries.filter((entry) => !duplicates.has(entry));
  for (const { id } of newEntries) usedIds.add(id);
  return newEntries.map((entry) => {
    if (!duplicates.has(entry)) return entry;
    let id = entry.id;
    for (let suffix = 2; usedIds.has(id); suffix++) id = `${entry.id}(${suffix})`;
    usedIds.add(id);
    return { ...entry, id, conllu: entry.conllu.replace(ID_COMMENT, () => `# sent_id = ${id}`) };
  });
}

/**
 * @param {Session} session
 * @param {Entry[]} oldEntries
 * @param {Entry[]} newEntries
 * @param {string} sourceName
 */
async function resolveMixedGraphs(session, oldEntries, newEntries, sourceName) {
  const entries = [...oldEntries, ...newEntries];
  const isInTreebank = oldEntries.some(hasGraph);
  const isMixed = isInTreebank
    ? newEntries.some(lacksGraph)
    : newEntries.some(hasGraph) && oldEntries.some(lacksGraph);
  if (!isMixed) return entries;
  const answer = await askQuestion(
    "Only some sentences have DEPS",
    `${sourceName} ${isInTreebank ? "lacks the DEPS that the treebank has" : "has DEPS, but the treebank does not"}. ` +
      "A valid treebank has them in every sentence or in none.",
    {
      add: ["Add the missing DEPS", "They are derived from the trees, which do not change."],
      ...(!isInTreebank && {
        remove: ["Remove DEPS", "The added sentences lose their DEPS and empty nodes."],
      }),
    },
  );
  if (!answer) return null;
  const replacements = await (answer === "add"
    ? session.requestReplacements("add-graphs", entries.filter(lacksGraph))
    : session.requestReplacements("remove-graphs", newEntries.filter(hasGraph)));
  return entries.map((entry) => replacements.get(entry) ?? entry);
}

/** @param {Entry} entry */
function hasGraph(entry) {
  return entry.hasGraph;
}

/** @param {Entry} entry An unfinished entry gets a graph when it is parsed. */
function lacksGraph(entry) {
  return entry.isFinished && !entry.hasGraph;
}
