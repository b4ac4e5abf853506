// Download of the open sentence's diagram.

import { joinConllu } from "./api.js";
import { downloadText } from "./dom.js";

/** @import { Session } from "./session.js" */

const SUFFIX_BY_FORMAT = { svg: ".svg", tikz: ".tex" };

/**
 * @param {Session} session
 * @param {"svg" | "tikz"} format
 */
export async function downloadFigure(session, format) {
  const { entry, sentenceIndex } = session;
  const text = await session.postRequest("figure", { conllu: joinConllu([entry]), output: format });
  downloadText(text, (entry.id ?? `sentence-${sentenceIndex + 1}`) + SUFFIX_BY_FORMAT[format]);
}
